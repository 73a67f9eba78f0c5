<?php

// Runs the conformance cases, and what they cannot express. Any warning fails a test.

declare(strict_types=1);

namespace Keyward;

require __DIR__ . '/Keyward.php';

error_reporting(E_ALL);
set_error_handler(fn (int $level, string $text) => error_reporting() & $level ? throw new \Error($text) : false);

$suite = json_decode(file_get_contents(__DIR__ . '/../conformance/cases.json'), true, flags: JSON_THROW_ON_ERROR);

/** Within the namespace, this takes the place of PHP's own. */
function random_bytes(int $length): string
{
    return isset($GLOBALS['nonce']) ? hex2bin($GLOBALS['nonce']) : \random_bytes($length);
}

/** Throws an Error, which the client does not catch. */
function same(mixed $want, mixed $got, string $what): void
{
    if ($want !== $got) {
        throw new \Error(sprintf('%s: got %s, want %s', $what, json_encode($got), json_encode($want)));
    }
}

/** A server that expects certain requests, and takes each off the list. */
function script(array &$exchanges): \Closure
{
    return function (string $url, string $json) use (&$exchanges): array {
        $next = array_shift($exchanges) ?? throw new \Error("unexpected request to $url");
        $sent = json_decode($json, true);
        ksort($sent);
        same([$next['path'], $next['request']], [parse_url($url, PHP_URL_PATH), $sent], 'the request');
        return $next['status'] ? [$next['status'], $next['body']] : throw new \RuntimeException('no answer');
    };
}

/** The product as it is at a step, newly started. */
function clientAt(array $step, string $path, \Closure $http): Client
{
    global $suite;
    $app = $step['app'];
    return new Client(
        ...array_diff_key($app, ['released_at' => true]),
        url: 'https://keyward.test/',
        publicKeys: json_encode($suite['public_keys']),
        store: new FileStore($path),
        releasedAt: isset($app['released_at']) ? new \DateTimeImmutable($app['released_at']) : null,
        http: $http,
        now: fn () => $suite['time'] + $step['clock'],
    );
}

function deactivate(Client $client, bool $fails): Status
{
    try {
        $client->deactivate();
    } catch (Failure $failure) {
    }
    same($fails, isset($failure), 'whether deactivate() throws');
    return $client->checkOffline();
}

function conform(array $steps, string $path): void
{
    foreach ($steps as $i => $step) {
        [$exchanges, $want, $where] = [$step['exchanges'] ?? [], $step['want'], 'step ' . ($i + 1)];
        $client = clientAt($step, $path, script($exchanges));
        $got = match ($step['do']) {
            'activate' => $client->activate($step['key']),
            'trial' => $client->startTrial($step['plan'], $step['email'] ?? ''),
            'install' => $client->install($step['key'], $step['certificate']),
            'check' => $client->check(),
            'check_offline' => $client->checkOffline(),
            'deactivate' => deactivate($client, $want['fails'] ?? false),
        };
        same([], $exchanges, "$where, requests unsent");
        same(
            [$want['reason'], $want['reason'] === 'valid', $want['offline'], $want['generic_message'] ?? false],
            [$got->reason, $got->valid, $got->offline, str_contains($got->message, '(')],
            $where,
        );
        if (isset($want['plan'])) {
            same($want['plan'], $got->license->plan, "$where, plan");
        }
        foreach ($want['has'] ?? [] as $entitlement => $granted) {
            same($granted, $got->has($entitlement), "$where, $entitlement");
        }
    }
}

// A good activation, and the good check that follows it.
[$activate, $check] = $suite['cases'][0]['steps'];

$tests = [
    'each request has a new nonce' => function (string $path) use ($activate) {
        unset($GLOBALS['nonce']);
        $client = clientAt($activate, $path, function (string $url, string $json) use (&$bodies) {
            $bodies[$json] = true;
            throw new \RuntimeException('no answer');
        });
        $client->activate($activate['key']);
        $client->activate($activate['key']);
        same(3, count($bodies), 'one activation, and two different requests for a certificate');
    },
    'a store that cannot save locks nobody out' => function () use ($activate) {
        $status = clientAt($activate, __FILE__ . '/license.json', script($activate['exchanges']))
            ->activate($activate['key']);
        same([true, true], [$status->valid, isset($status->cause)], 'valid, with a cause');
    },
    'a damaged file is replaced' => function (string $path) use ($activate) {
        (new FileStore($path))->save('{"key": "');
        $client = clientAt($activate, $path, script($activate['exchanges']));
        same('no_license', $client->check()->reason, 'before');
        $client->activate($activate['key']);
        same('valid', $client->checkOffline()->reason, 'after');
    },
    'a slow check does not undo a deactivation' => function (string $path) use ($activate, $check) {
        conform([$activate], $path);
        $client = clientAt($check, $path, function (string $url, string $json) use ($check, $path) {
            clientAt($check, $path, fn () => [204, ''])->deactivate();
            return script($check['exchanges'])($url, $json);
        });
        $client->check();
        same('no_license', $client->checkOffline()->reason, 'afterwards');
    },
];
foreach ($suite['cases'] as $case) {
    $tests[$case['name']] = fn (string $path) => conform($case['steps'], $path);
}

$failed = 0;
foreach ($tests as $name => $test) {
    $nonce = $suite['nonce'];
    $directory = sys_get_temp_dir() . '/' . uniqid('keyward-', true);
    try {
        $test("$directory/license.json");
    } catch (\Throwable $error) {
        $failed++;
        echo "FAIL $name: {$error->getMessage()}\n";
    }
    @unlink("$directory/license.json");
    @rmdir($directory);
}
printf("%d of %d tests passed\n", count($tests) - $failed, count($tests));
exit($failed > 0 ? 1 : 0);
