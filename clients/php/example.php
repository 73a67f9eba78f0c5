<?php

// A product that does nothing but look after its license.
//
//   php example.php activate KEY | trial PLAN | install KEY FILE | check | hold | release | deactivate

declare(strict_types=1);

require __DIR__ . '/Keyward.php';

// A real product has the first four built in, where its user cannot replace them.
$keyward = new Keyward\Client(
    url: getenv('KEYWARD_URL'),
    consumer: getenv('KEYWARD_CONSUMER'),
    publicKeys: getenv('KEYWARD_PUBLIC_KEYS'),
    product: getenv('KEYWARD_PRODUCT'),
    store: new Keyward\FileStore(getenv('LICENSE_FILE')),
    fingerprint: getenv('FINGERPRINT'),
);

function show(Keyward\Status $status): void
{
    printf("%s %s: %s\n", $status->reason, $status->offline ? 'offline' : 'online', $status->message);
}

match ($argv[1]) {
    'activate' => show($keyward->activate($argv[2])),
    'trial' => show($keyward->startTrial($argv[2])),
    'install' => show($keyward->install($argv[2], file_get_contents($argv[3]))),
    'check' => show($keyward->check()),
    'hold' => $keyward->keepAlive(show(...)),
    'release' => $keyward->release(),
    'deactivate' => $keyward->deactivate(),
};
