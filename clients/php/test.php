<?php

// Runs the conformance cases, and what they cannot express. Any warning fails a test.

declare(strict_types=1);

namespace Keyward;

require __DIR__ . '/Keyward.php';

error_reporting(E_ALL);
set_error_handler(fn (int $level, string $text) => error_reporting() & $level ? throw new \Error($text) : false);

/** Gives the cases of a file, each with the file's time and nonce. */
function readCases(string $name): array
{
    $file = json_decode(file_get_contents(__DIR__ . "/../conformance/$name"), true, flags: JSON_THROW_ON_ERROR);
    return array_map(fn (array $case) => $case + ['time' => $file['time'], 'nonce' => $file['nonce']], $file['cases']);
}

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
function clientAt(array $case, array $step, string $path, \Closure $http): Client
{
    $app = $step['app'];
    return new Client(
        ...array_diff_key($app, ['released_at' => true]),
        url: 'https://keyward.test/',
        publicKeys: json_encode($case['public_keys']),
        store: new FileStore($path),
        releasedAt: isset($app['released_at']) ? new \DateTimeImmutable($app['released_at']) : null,
        http: $http,
        now: fn () => $case['time'] + $step['clock'],
    );
}

/** Calls deactivate() or release(). */
function giveUpSeat(Client $client, string $method, bool $fails): Status
{
    try {
        $client->$method();
    } catch (Failure $failure) {
    }
    same($fails, isset($failure), "whether $method() throws");
    return $client->checkOffline();
}

function conform(array $case, string $path): void
{
    $GLOBALS['nonce'] = $case['nonce'];
    if (isset($case['saved'])) {
        (new FileStore($path))->save($case['saved']);
    }
    foreach ($case['steps'] as $i => $step) {
        [$exchanges, $want, $where] = [$step['exchanges'] ?? [], $step['want'], 'step ' . ($i + 1)];
        $client = clientAt($case, $step, $path, script($exchanges));
        $got = match ($step['do']) {
            'activate' => $client->activate($step['key']),
            'trial' => $client->startTrial($step['plan'], $step['email'] ?? ''),
            'install' => $client->install($step['key'], $step['certificate']),
            'check' => $client->check(),
            'check_offline' => $client->checkOffline(),
            'deactivate', 'release' => giveUpSeat($client, $step['do'], $want['fails'] ?? false),
        };
        same([], $exchanges, "$where, requests unsent");
        same(
            [$want['reason'], $want['reason'] === 'valid', $want['offline'], $want['generic_message'] ?? false],
            [$got->reason, $got->valid, $got->offline, str_contains($got->message, '(')],
            $where,
        );
        if (isset($want['cause'])) {
            same(true, isset($got->cause), "$where, cause");
        }
        $date = fn (?\DateTimeImmutable $time) => $time?->format('Y-m-d\TH:i:sp');
        same($want['in_grace'] ?? false, $got->license?->inGrace ?? false, "$where, in grace");
        same($want['grace_until'] ?? null, $date($got->license?->graceUntil), "$where, end of grace");
        $reading = fn (Meter $m) => ['used' => $m->used, 'limit' => $m->limit, 'resets_at' => $date($m->resetsAt)];
        same($want['meters'] ?? [], array_map($reading, $got->license?->meters ?? []), "$where, meters");
        if (isset($want['plan'])) {
            same($want['plan'], $got->license->plan, "$where, plan");
        }
        foreach ($want['has'] ?? [] as $entitlement => $granted) {
            same($granted, $got->has($entitlement), "$where, $entitlement");
        }
    }
}

// A good activation, and the good check that follows it.
[$first] = readCases('cases.json');
[$activate, $check] = $first['steps'];

$tests = [
    'each request has a new nonce' => function (string $path) use ($first, $activate) {
        unset($GLOBALS['nonce']);
        $client = clientAt($first, $activate, $path, function (string $url, string $json) use (&$bodies) {
            $bodies[$json] = true;
            throw new \RuntimeException('no answer');
        });
        $client->activate($activate['key']);
        $client->activate($activate['key']);
        same(2, count($bodies), 'two different requests for a certificate');
    },
    'the product must be chosen' => function (string $path) use ($first) {
        try {
            new Client('', 'con_a', json_encode($first['public_keys']), new FileStore($path));
        } catch (\InvalidArgumentException $error) {
        }
        same(true, isset($error) && str_contains($error->getMessage(), 'ANY_PRODUCT'), 'the error names the choice');
    },
    'a file keeps its owner, and the access of its group' => function (string $path) {
        $store = new FileStore($path);
        $store->save('first');
        same(0600, fileperms($path) & 0777, 'the mode of a new file');
        // Only root can give the file away. For any other user, the test covers the mode alone.
        @chown($path, 65534);
        chmod($path, 0664);
        clearstatcache();
        $owner = fileowner($path);
        $store->save('second');
        clearstatcache();
        same([$owner, 0660], [fileowner($path), fileperms($path) & 0777], 'the owner and the mode');
    },
    'a store that cannot save locks nobody out' => function () use ($first, $activate) {
        $status = clientAt($first, $activate, __FILE__ . '/license.json', script($activate['exchanges']))
            ->activate($activate['key']);
        same([true, true], [$status->valid, isset($status->cause)], 'valid, with a cause');
    },
    'a damaged file is replaced' => function (string $path) use ($first, $activate) {
        (new FileStore($path))->save('{"key": "');
        $client = clientAt($first, $activate, $path, script($activate['exchanges']));
        $before = $client->check();
        same(['no_license', true], [$before->reason, isset($before->cause)], 'before, with a cause');
        $client->activate($activate['key']);
        same('valid', $client->checkOffline()->reason, 'after');
    },
    'a slow check does not undo a deactivation' => function (string $path) use ($first, $activate, $check) {
        conform(['steps' => [$activate]] + $first, $path);
        $client = clientAt($first, $check, $path, function (string $url, string $json) use ($first, $check, $path) {
            clientAt($first, $check, $path, fn () => [204, ''])->deactivate();
            return script($check['exchanges'])($url, $json);
        });
        $client->check();
        same('no_license', $client->checkOffline()->reason, 'afterwards');
    },
];
foreach ([...readCases('cases.json'), ...readCases('released.json')] as $case) {
    $tests[$case['name']] = fn (string $path) => conform($case, $path);
}

$failed = 0;
foreach ($tests as $name => $test) {
    $nonce = $first['nonce'];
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
