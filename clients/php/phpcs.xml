<?xml version="1.0"?>
<ruleset name="Keyward">
  <file>.</file>
  <rule ref="PSR12"/>
  <!-- The library is one file, so that an add-on can ship it without Composer. -->
  <rule ref="PSR1.Classes.ClassDeclaration.MultipleClasses">
    <exclude-pattern>Keyward.php</exclude-pattern>
  </rule>
  <rule ref="PSR1.Files.SideEffects">
    <exclude-pattern>example.php</exclude-pattern>
    <exclude-pattern>test.php</exclude-pattern>
  </rule>
</ruleset>
