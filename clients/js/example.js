// A product that does nothing but look after its license.
//
//   node example.js activate KEY | trial PLAN | install KEY FILE | check | hold | release | deactivate
import { readFileSync } from "node:fs";
import { argv, env, stdout } from "node:process";
import { Keyward } from "keyward-client";
import { fileStore } from "keyward-client/node";

// A real product has the first four built in, where its user cannot replace them.
const keyward = new Keyward({
  url: env.KEYWARD_URL,
  consumer: env.KEYWARD_CONSUMER,
  publicKeys: JSON.parse(env.KEYWARD_PUBLIC_KEYS),
  product: env.KEYWARD_PRODUCT,
  store: fileStore(env.LICENSE_FILE),
  fingerprint: env.FINGERPRINT,
});

const show = (status) => stdout.write(`${status.reason} ${status.offline ? "offline" : "online"}: ${status.message}\n`);

const commands = {
  activate: (key) => keyward.activate(key).then(show),
  trial: (plan) => keyward.startTrial(plan).then(show),
  install: (key, file) => keyward.install(key, readFileSync(file, "utf8")).then(show),
  check: () => keyward.check().then(show),
  hold: () => keyward.keepAlive(show),
  release: () => keyward.release(),
  deactivate: () => keyward.deactivate(),
};
const [command, ...operands] = argv.slice(2);
if (!Object.hasOwn(commands, command)) throw new Error(`unknown command ${command}`);
await commands[command](...operands);
