<?php

/**
 * Checks a Keyward license, online when it can and with a saved certificate when it cannot.
 *
 * Needs PHP 8.1 and sodium, and intl for a domain that is not ASCII. In a WordPress
 * plugin, change the namespace to your own: another plugin may ship another version.
 */

declare(strict_types=1);

namespace Keyward;

/** One installation's license. Only the constructor, deactivate() and release() throw. */
final class Client
{
    /** The product of software that accepts every license of its vendor. */
    public const ANY_PRODUCT = '*';

    /** Seconds. It spares the store a write on every check. */
    private const SEEN_STEP = 60;

    private readonly Api $api;
    private readonly Verifier $verifier;
    private readonly Server $server;
    private readonly Saved $saved;
    /** Identifies this build of the product in the saved state. */
    private readonly string $build;

    /**
     * @param string $url The server. An air-gapped product may give ''.
     * @param string $consumer The vendor's consumer id.
     * @param string $publicKeys The text of /.well-known/jwks.json?consumer=ID, built into the product.
     * @param Store $store Keeps the key and the certificate between requests.
     * @param string $fingerprint Names the installation.
     * @param string $domain The host or URL that the installation serves.
     * @param string $label Shows the installation to the vendor.
     * @param string $product Required: the product that the license's plan must name, or Client::ANY_PRODUCT.
     * @param ?\DateTimeInterface $releasedAt This build's date, checked if it is given.
     * @param ?\Closure(string, string): array{int, string} $http Posts JSON to a URL, and gives the status and body.
     * @param ?\Closure(): int $now Replaces time().
     */
    public function __construct(
        string $url,
        string $consumer,
        string $publicKeys,
        Store $store,
        string $fingerprint = '',
        string $domain = '',
        private readonly string $label = '',
        string $product = '',
        ?\DateTimeInterface $releasedAt = null,
        ?\Closure $http = null,
        private readonly ?\Closure $now = null,
    ) {
        if ($product === '') {
            throw new \InvalidArgumentException(
                'product is required: give the product that your plans name, or Client::ANY_PRODUCT',
            );
        }
        $requestedProduct = $product === self::ANY_PRODUCT ? '' : $product;
        $releaseDate = $releasedAt ? gmdate('Y-m-d\TH:i:s\Z', $releasedAt->getTimestamp()) : '';
        $this->api = new Api($url, compact('consumer', 'fingerprint', 'domain'), $http);
        $this->verifier = new Verifier($publicKeys, $consumer, $fingerprint, $domain, $requestedProduct, $releasedAt);
        $this->server = new Server($this->api, $this->verifier, $requestedProduct, $releaseDate, $label);
        $this->saved = new Saved($store);
        $this->build = "$product@$releaseDate";
    }

    /**
     * Takes a seat with a key as the customer typed it, and saves the license. A license that was saved
     * under another key is kept if the new key is refused. Otherwise its seat is freed.
     */
    public function activate(string $key): Status
    {
        $key = Key::clean($key);
        if ($key === '') {
            return new Status('not_found');
        }
        // Asking for the certificate first keeps a build that the license does not cover from taking a seat, or
        // starting a term. A license that is valid already is still activated, so that the vendor sees the
        // installation.
        $fetched = $this->server->fetch($key);
        if ($fetched instanceof Certificate || ($fetched->refusal && $fetched->reason === 'not_activated')) {
            $fetched = $this->server->takeSeat($key, $fetched);
        }
        return $this->adopt($key, $fetched);
    }

    /** Starts this installation's trial of a plan, or resumes it. */
    public function startTrial(string $plan, string $email = ''): Status
    {
        $reply = $this->api->post('trials', ['plan' => $plan, 'email' => $email, 'label' => $this->label]);
        if ($reply instanceof Failure) {
            return $reply->status();
        }
        $key = $reply['key'] ?? null;
        return is_string($key) ? $this->adopt($key, $this->server->fetch($key)) : Failure::junk()->status();
    }

    /** Asks the server, and falls back on checkOffline() without a verdict. It renews or retakes a floating seat. */
    public function check(): Status
    {
        [$saved, $cause] = $this->saved->load();
        $key = $saved->key;
        if ($key === '') {
            return new Status('no_license', cause: $cause);
        }
        $fetched = $this->server->fetch($key, heartbeat: $saved->lease > 0);
        if ($fetched instanceof Failure && $fetched->floating) {
            $fetched = $this->server->takeSeat($key, $fetched);
        }
        if ($fetched instanceof Failure) {
            return $this->fail($key, $fetched);
        }
        [$saved] = $this->saved->load();
        $cause = $this->saved->amend($key, (array) $this->renewed($saved, $key, $fetched));
        return new Status('valid', key: $key, license: new License($fetched->claims), cause: $cause);
    }

    /** Checks the saved certificate, and calls no server. */
    public function checkOffline(): Status
    {
        [$saved, $cause] = $this->saved->load();
        if (!$saved->hasCertificateFor($this->build)) {
            return new Status($saved->refusal ?: 'no_license', offline: true, cause: $cause);
        }
        $claims = $this->verifier->verify($saved->certificate, $saved->key);
        if ($claims instanceof Failure) {
            return $claims->status(offline: true);
        }
        [$status, $now] = $this->evaluate($saved, $claims);
        if ($now >= $saved->seen + self::SEEN_STEP) {
            $status->cause = $this->saved->amend($saved->key, ['seen' => $now]);
        }
        return $status;
    }

    /**
     * Saves a certificate that was carried to an air-gapped machine, if it is good. If a valid certificate
     * that supersedes it is saved already, that one is kept and gives the status.
     */
    public function install(string $key, string $certificate): Status
    {
        // Mail and editors add line ends, quote marks, a BOM, or the zero bytes of UTF-16.
        $token = preg_replace('/[^A-Za-z0-9_.-]/', '', $certificate);
        [$key, $claims] = $this->verifyTyped($token, $key);
        if ($claims instanceof Failure) {
            return $claims->status(offline: true);
        }
        [$saved] = $this->saved->load();
        if ($this->keepsCertificate($saved, $key, $claims)) {
            $status = $this->checkOffline();
            if ($status->valid) {
                $status->cause ??= new \RuntimeException(
                    'the certificate was not installed, because the saved one supersedes it',
                );
                return $status;
            }
        }
        $next = State::of($key, $token, $claims);
        // Only a newer certificate may correct the latest time seen.
        if ($next->issued <= $saved->issued) {
            $next->issued = $saved->issued;
            $next->seen = $saved->seen;
            $next->skew = $saved->skew;
        }
        [$status, $next->seen] = $this->evaluate($next, $claims);
        if ($status->valid) {
            $status->cause = $this->saved->replace($next);
        }
        return $status;
    }

    /**
     * Reports a check at once, and then three times in each lease of a floating seat, or else hourly.
     * It is for a worker; a site calls check() from its scheduler.
     *
     * @param callable(Status): mixed $report Returns false to stop.
     */
    public function keepAlive(callable $report): void
    {
        while ($report($this->check()) !== false) {
            [$saved] = $this->saved->load();
            $seconds = min($saved->lease / 3 ?: 3600, 3600);
            usleep((int) ($seconds * 1e6));
        }
    }

    /**
     * Frees the seat and forgets the license.
     *
     * @throws \Exception If the server cannot be told. The license then stays.
     */
    public function deactivate(): void
    {
        [$saved, $error] = $this->saved->load();
        if ($error) {
            throw $error;
        }
        if ($saved->key !== '') {
            $this->giveUpSeat($saved->key, (array) new State(issued: $saved->issued, seen: $saved->seen));
        }
    }

    /**
     * Gives a floating seat back and keeps the key, so that the next check() takes a seat again.
     * Call it on exit. It leaves a fixed seat alone.
     *
     * @throws \Exception If the server cannot be told.
     */
    public function release(): void
    {
        [$saved, $error] = $this->saved->load();
        if ($error) {
            throw $error;
        }
        if ($saved->lease > 0) {
            $this->giveUpSeat($saved->key, State::refused('not_activated', $this->build));
        }
    }

    private function giveUpSeat(string $key, array $change): void
    {
        $error = $this->server->freeSeat($key) ?? $this->saved->amend($key, $change);
        if ($error) {
            throw $error;
        }
    }

    /**
     * Verifies a certificate against a key as the customer typed it.
     *
     * @return array{string, array|Failure} The spelling of the key that the certificate names, and its claims.
     */
    private function verifyTyped(string $token, string $typed): array
    {
        foreach (Key::spellings($typed) as $key) {
            $claims = $this->verifier->verify($token, $key);
            if (!$claims instanceof Failure || $claims->reason !== 'key_mismatch') {
                return [$key, $claims];
            }
        }
        return ['', new Failure('key_mismatch')];
    }

    /** Saves a fetched certificate in place of the saved license, and then frees the seat of the replaced key. */
    private function adopt(string $key, Certificate|Failure $fetched): Status
    {
        if ($fetched instanceof Failure) {
            return $this->fail($key, $fetched);
        }
        [$previous] = $this->saved->load();
        $status = new Status('valid', key: $key, license: new License($fetched->claims));
        $status->cause = $this->saved->replace($this->renewed($previous, $key, $fetched));
        if ($status->cause || $previous->key === '' || Key::same($previous->key, $key)) {
            return $status;
        }
        $failure = $this->server->freeSeat($previous->key);
        if ($failure) {
            $status->cause = new \RuntimeException('the seat of the previous key was not freed', previous: $failure);
        }
        return $status;
    }

    /** Gives the state to save after a certificate was fetched. */
    private function renewed(State $saved, string $key, Certificate $fetched): State
    {
        $next = State::of($key, $fetched->token, $fetched->claims);
        // The nonce proves that the certificate is new, so its time overrules the local clock.
        $next->skew = $this->clock() - $next->seen;
        if (!empty($fetched->claims['stale']) && $this->keepsCertificate($saved, $key, $fetched->claims)) {
            $next->key = $saved->key;
            $next->certificate = $saved->certificate;
            $next->refusal = $saved->refusal;
            $next->refused_build = $saved->refused_build;
        }
        return $next;
    }

    /**
     * Whether the saved state has a certificate for the key that this build can use, and that supersedes the
     * offered one. The newer certificate wins, except that a standby's must also last longer.
     */
    private function keepsCertificate(State $saved, string $key, array $offered): bool
    {
        if (!$saved->hasCertificateFor($this->build) || !Key::same($saved->key, $key)) {
            return false;
        }
        $held = $this->verifier->verify($saved->certificate, $saved->key);
        if ($held instanceof Failure || $held['sub'] !== $offered['sub']) {
            return false;
        }
        if (!empty($held['stale']) || !empty($offered['stale'])) {
            return $held['exp'] > $offered['exp'];
        }
        return $held['iat'] > $offered['iat'];
    }

    /**
     * Gives the status when no certificate was fetched. If the key is the saved key, a refusal is recorded,
     * and any other failure falls back on the saved certificate.
     */
    private function fail(string $key, Failure $failure): Status
    {
        if ($failure->refusal) {
            $saveError = $this->saved->amend($key, State::refused($failure->reason, $this->build));
            return new Status($failure->reason, cause: $saveError ?? $failure);
        }
        [$saved] = $this->saved->load();
        $status = Key::same($saved->key, $key) ? $this->checkOffline() : $failure->status();
        $status->cause ??= $failure;
        return $status;
    }

    /** @return array{Status, int} The status, and the time that it went by. */
    private function evaluate(State $state, array $claims): array
    {
        $now = $state->time($this->clock());
        return [match (true) {
            $now === null => new Status('clock_turned_back', offline: true),
            $now >= $claims['exp'] => new Status('certificate_expired', offline: true),
            default => new Status('valid', offline: true, key: $state->key, license: new License($claims, $now)),
        }, $now ?? 0];
    }

    private function clock(): int
    {
        return $this->now ? ($this->now)() : time();
    }
}

/** Whether the product may run, or why not. */
final class Status
{
    private const MESSAGES = [
        'valid' => 'The license is valid.',
        'no_license' => 'Enter a license key.',
        'not_found' => 'This license key is not known. Check it for typing mistakes.',
        'product_mismatch' => 'This license is for another product.',
        'suspended' => 'This license is suspended. Contact the vendor.',
        'expired' => 'This license has expired.',
        'version_not_covered' => 'This version came out after the updates of this license ended.',
        'domain_mismatch' => 'This license is for another domain.',
        'not_activated' => 'This license is not activated here.',
        'activation_limit' => 'All seats of this license are in use. Free one, then try again.',
        'trial_used' => 'The trial has already been used here.',
        'unreachable' => 'The license server cannot be reached. Try again later.',
        'rejected' => 'The license server did not accept the request. Contact the vendor.',
        'certificate_invalid' => 'The license certificate is damaged or not genuine.',
        'certificate_expired' => 'The license must be checked again. Go online, or install a new certificate.',
        'unknown_signer' => 'This version cannot verify the license. Install an update.',
        'key_mismatch' => 'The certificate is for another license key.',
        'fingerprint_mismatch' => 'The certificate is for another installation.',
        'clock_turned_back' => 'The clock is behind. Set the right date, or go online.',
    ];

    public readonly bool $valid;
    /** An English sentence for the customer. */
    public readonly string $message;

    /**
     * @param string $reason Stable, for code to branch on and to translate. A newer server may add more.
     * @param bool $offline True if the status comes from what is saved or installed.
     * @param ?string $key Null unless the status is valid.
     * @param ?License $license Null unless the status is valid.
     * @param ?\Exception $cause For a log: what went wrong on the way, even to a valid status.
     */
    public function __construct(
        public readonly string $reason,
        public readonly bool $offline = false,
        public readonly ?string $key = null,
        public readonly ?License $license = null,
        public ?\Exception $cause = null,
    ) {
        $this->valid = $reason === 'valid';
        $this->message = self::MESSAGES[$reason] ?? "The license is not valid ($reason).";
    }

    /** Whether a valid license grants an entitlement. */
    public function has(string $entitlement): bool
    {
        return ($this->license?->entitlements[$entitlement] ?? false) !== false;
    }
}

/** What a certificate says about its license. */
final class License
{
    public readonly string $id;
    public readonly ?string $plan;
    public readonly ?string $product;
    /** @var array<string, bool|int|float|string> */
    public readonly array $entitlements;
    public readonly ?\DateTimeImmutable $expiresAt;
    public readonly ?\DateTimeImmutable $updatesUntil;
    /** When the grace period after expiresAt ends. */
    public readonly ?\DateTimeImmutable $graceUntil;
    /** True if the license has passed expiresAt, and works only until graceUntil. */
    public readonly bool $inGrace;
    /** @var array<string, Meter> The meters as they stood when the certificate was signed. */
    public readonly array $meters;

    /** @param int $now The time of an offline check. Grace may have begun since the certificate was signed. */
    public function __construct(array $claims, int $now = 0)
    {
        $date = fn (string $name) => isset($claims[$name]) ? new \DateTimeImmutable($claims[$name]) : null;
        $this->id = $claims['sub'];
        $this->plan = $claims['plan'] ?? null;
        $this->product = $claims['product'] ?? null;
        $this->entitlements = $claims['entitlements'];
        $this->expiresAt = $date('expires_at');
        $this->updatesUntil = $date('updates_until');
        $this->graceUntil = $date('grace_until');
        $this->inGrace = !empty($claims['in_grace']) || ($this->expiresAt && $now > $this->expiresAt->getTimestamp());
        $this->meters = array_map(fn (array $reading) => new Meter($reading), $claims['meters'] ?? []);
    }
}

/** How much of an allowance is used. */
final class Meter
{
    public readonly int $used;
    public readonly int $limit;
    /** Null if the meter never resets. */
    public readonly ?\DateTimeImmutable $resetsAt;

    public function __construct(array $reading)
    {
        $this->used = $reading['used'];
        $this->limit = $reading['limit'];
        $this->resetsAt = isset($reading['resets_at']) ? new \DateTimeImmutable($reading['resets_at']) : null;
    }
}

/** Keeps a few kilobytes, which include the license key. */
interface Store
{
    /** Gives null if nothing was saved, and throws if it cannot read. */
    public function load(): ?string;

    /** Replaces all of the text or none of it, and throws if it cannot. */
    public function save(string $text): void;
}

/**
 * A file that only its owner can read, unless its group has been given access. It saves by renaming, so that
 * a crash leaves the old file whole.
 */
final class FileStore implements Store
{
    public function __construct(private readonly string $path)
    {
    }

    public function load(): ?string
    {
        $text = @file_get_contents($this->path);
        if ($text !== false) {
            return $text;
        }
        // A file also seems to be missing if a directory above it is closed to this user.
        clearstatcache();
        $nearest = $this->path;
        while (!file_exists($nearest) && $nearest !== dirname($nearest)) {
            $nearest = dirname($nearest);
        }
        if ($nearest === $this->path || !file_exists("$nearest/.")) {
            throw new \RuntimeException("cannot read $this->path: check the owner and permissions of $nearest");
        }
        return null;
    }

    public function save(string $text): void
    {
        clearstatcache();
        self::makeDirectory(dirname($this->path));
        $draft = $this->path . '.' . bin2hex(random_bytes(8));
        // The mode is set through the umask, because chmod() would follow a link that was put in the draft's place.
        $mode = 0600 | (@fileperms($this->path) & 0060);
        $umask = umask(0777 & ~$mode);
        $file = @fopen($draft, 'x');
        umask($umask);
        self::setOwner($draft, $this->path);
        $written = $file && @fwrite($file, $text) === strlen($text) && fsync($file);
        if (!($file && fclose($file) && $written && @rename($draft, $this->path))) {
            @unlink($draft);
            throw new \RuntimeException("cannot write $this->path");
        }
    }

    private static function makeDirectory(string $directory): void
    {
        if (file_exists($directory) || $directory === dirname($directory)) {
            return;
        }
        self::makeDirectory(dirname($directory));
        if (@mkdir($directory, 0700)) {
            self::setOwner($directory, dirname($directory));
        }
    }

    /**
     * A scheduler that runs as root must not leave a file that the web server cannot read. So a new file takes
     * the owner and group of its model. If the model is missing or is root's, the directory's owner is used.
     * Only root may give a file away, so for any other user the change of owner fails and does no harm.
     */
    private static function setOwner(string $path, string $model): void
    {
        // Windows lacks these functions, and some hosts disable them.
        if (!function_exists('lchown') || !function_exists('lchgrp')) {
            return;
        }
        @lchgrp($path, (int) @filegroup(file_exists($model) ? $model : dirname($path)));
        @lchown($path, (int) (@fileowner($model) ?: @fileowner(dirname($path))));
    }
}

/** An error with a reason. */
final class Failure extends \RuntimeException
{
    /**
     * @param bool $refusal True only if the server signed a refusal of this very request.
     * @param string $problem The problem document's code.
     * @param bool $floating True if the refusal is for lack of a floating seat, which the installation may take.
     * @param string $refusalToken The signed refusal in the problem document. It has not been verified.
     */
    public function __construct(
        public readonly string $reason,
        public readonly string $detail = '',
        public readonly bool $refusal = false,
        public readonly string $problem = '',
        public readonly bool $floating = false,
        public readonly string $refusalToken = '',
    ) {
        parent::__construct($detail === '' ? $reason : "$reason: $detail");
    }

    public static function junk(): self
    {
        return new self('unreachable', "the reply is not Keyward's");
    }

    public function status(bool $offline = false): Status
    {
        return new Status($this->reason, $offline, cause: $this);
    }
}

/** @internal A verified certificate that the server has just signed. */
final class Certificate
{
    public function __construct(public readonly string $token, public readonly array $claims)
    {
    }
}

/** @internal The requests for certificates and seats. They save nothing. */
final class Server
{
    public function __construct(
        private readonly Api $api,
        private readonly Verifier $verifier,
        private readonly string $product,
        private readonly string $releasedAt,
        private readonly string $label,
    ) {
    }

    /** Asks for a certificate. With $heartbeat, the server first renews the seat's lease. */
    public function fetch(string $key, bool $heartbeat = false): Certificate|Failure
    {
        $nonce = bin2hex(random_bytes(16));
        $reply = $this->api->post('certificate', [
            'key' => $key,
            'product' => $this->product,
            'released_at' => $this->releasedAt,
            'nonce' => $nonce,
            'known_keys' => $this->verifier->knownKeys(),
            'heartbeat' => $heartbeat,
        ]);
        if ($reply instanceof Failure) {
            return $reply->problem === 'license_invalid' ? $this->verifier->refusal($reply, $key, $nonce) : $reply;
        }
        $token = $reply['certificate'] ?? null;
        $claims = is_string($token) ? $this->verifier->verify($token, $key) : Failure::junk();
        if ($claims instanceof Failure) {
            return $claims;
        }
        if (($claims['nonce'] ?? null) !== $nonce) {
            return new Failure('certificate_invalid', 'the certificate answers another request');
        }
        return new Certificate($token, $claims);
    }

    /**
     * Activates the installation, and fetches a certificate for its seat.
     *
     * The reply to an activation is not signed. So if the activation fails, the result of the earlier
     * fetch stands, which is a certificate or a refusal. The failure only gives that refusal its reason.
     */
    public function takeSeat(string $key, Certificate|Failure $earlier): Certificate|Failure
    {
        $reply = $this->api->post('activate', ['key' => $key, 'product' => $this->product, 'label' => $this->label]);
        if (!$reply instanceof Failure) {
            return $this->fetch($key);
        }
        return $earlier instanceof Failure ? new Failure($reply->reason, $reply->detail, refusal: true) : $earlier;
    }

    /**
     * Gives null if the installation holds no seat under the key any longer.
     *
     * The server refuses a deactivation if the key is gone, or if the installation has no name that a seat could
     * have. Neither leaves a seat to free. Those replies are not signed, so they count only if the signed answer
     * to a request for a certificate bears them out.
     */
    public function freeSeat(string $key): ?Failure
    {
        $reply = $this->api->post('deactivate', ['key' => $key]);
        if (!$reply instanceof Failure) {
            return null;
        }
        if ($reply->problem !== 'license_invalid' && $reply->problem !== 'validation_failed') {
            return $reply;
        }
        $fetched = $this->fetch($key);
        $keyIsGone = $fetched instanceof Failure && $fetched->refusal && $fetched->reason === 'not_found';
        $serverAnswered = !$fetched instanceof Failure || $fetched->refusal;
        if ($keyIsGone || ($reply->problem === 'validation_failed' && $serverAnswered)) {
            return null;
        }
        return new Failure('unreachable', "the server did not confirm the refusal: $reply->detail");
    }
}

/** @internal The server's routes. */
final class Api
{
    private const TIMEOUT = 10;
    private const MAX_REPLY = 1 << 20;

    public function __construct(
        private readonly string $url,
        private readonly array $installation,
        private readonly ?\Closure $http,
    ) {
    }

    /** Sends fields on behalf of the installation, and gives the reply's data. */
    public function post(string $route, array $fields): array|Failure
    {
        $fields = array_filter($this->installation + $fields, fn (mixed $value) => $value !== '' && $value !== false);
        $json = json_encode($fields, JSON_INVALID_UTF8_SUBSTITUTE);
        try {
            [$status, $body] = ($this->http ?? self::send(...))(rtrim($this->url, '/') . "/api/$route", $json);
        } catch (\Exception $error) {
            return new Failure('unreachable', $error->getMessage());
        }
        $document = json_decode($body, true);
        return match (true) {
            $status === 204 => [],
            $status < 300 && is_array($document['data'] ?? null) => $document['data'],
            ($document['status'] ?? null) === $status && !empty($document['request_id']) => self::failure($document),
            default => Failure::junk(),
        };
    }

    private static function failure(array $problem): Failure
    {
        $text = fn (string $name) => is_string($problem[$name] ?? null) ? $problem[$name] : '';
        $code = $text('code');
        $verdict = $text('verdict');
        $reason = match (true) {
            $problem['status'] === 429, $problem['status'] >= 500 => 'unreachable',
            $code === 'license_invalid' && $verdict !== '' && $verdict !== 'valid' => $verdict,
            $code === 'activation_limit', $code === 'trial_used' => $code,
            default => 'rejected',
        };
        $detail = "$code: {$text('detail')} (request {$text('request_id')})";
        return new Failure($reason, $detail, problem: $code, refusalToken: $text('refusal'));
    }

    /** @return array{int, string} */
    private static function send(string $url, string $json): array
    {
        $stream = @fopen($url, 'r', false, stream_context_create(['http' => [
            'method' => 'POST',
            'header' => 'Content-Type: application/json',
            // PHP sends no User-Agent by itself, and common firewalls block a request without one.
            'user_agent' => 'keyward-client-php',
            'content' => $json,
            'timeout' => self::TIMEOUT,
            'ignore_errors' => true,
            // A redirect, such as a captive portal's, must not be sent the key.
            'follow_location' => 0,
        ]]));
        if (!$stream) {
            throw new \RuntimeException(error_get_last()['message'] ?? 'no answer');
        }
        $statusLine = stream_get_meta_data($stream)['wrapper_data'][0] ?? '';
        return [(int) strstr($statusLine, ' '), (string) @stream_get_contents($stream, self::MAX_REPLY)];
    }
}

/** @internal Checks what the server signs, with the built-in keys. */
final class Verifier
{
    /** How many key ids the server accepts in a request. */
    private const MAX_KNOWN_KEYS = 16;

    /** @var array<string, string> Public keys by their ids. */
    private array $keys = [];

    public function __construct(
        string $publicKeys,
        private readonly string $consumer,
        private readonly string $fingerprint,
        private readonly string $domain,
        private readonly string $product,
        private readonly ?\DateTimeInterface $releasedAt,
    ) {
        foreach (json_decode($publicKeys, true)['keys'] ?? [] as $key) {
            if (($key['crv'] ?? null) === 'Ed25519') {
                $this->keys[$key['kid']] = self::decode($key['x']);
            }
        }
        if ($this->keys === []) {
            throw new \InvalidArgumentException('publicKeys has no Ed25519 key');
        }
    }

    /** @return list<string> The ids of the newest built-in keys, so that the server signs with one of them. */
    public function knownKeys(): array
    {
        return array_slice(array_keys($this->keys), 0, self::MAX_KNOWN_KEYS);
    }

    /** Checks everything about a certificate but its time and its nonce, and gives its claims. */
    public function verify(string $token, string $key): array|Failure
    {
        $claims = $this->parseSigned($token);
        if ($claims instanceof Failure) {
            return $claims;
        }
        $reason = $claims['iss'] === 'keyward' ? $this->checkInstallation($claims, $key) : 'certificate_invalid';
        return $reason === 'valid' ? $claims : new Failure($reason);
    }

    /**
     * Gives a refusal if the server signed one for this key and nonce. A proxy can send any verdict,
     * or repeat an old one, so every other verdict counts as no answer.
     */
    public function refusal(Failure $unverified, string $key, string $nonce): Failure
    {
        $claims = $this->parseSigned($unverified->refusalToken);
        if ($claims instanceof Failure && $claims->reason === 'unknown_signer') {
            return $claims;
        }
        $answersRequest = is_array($claims)
            && $claims['iss'] === 'keyward-refusal'
            && $claims['consumer'] === $this->consumer
            && $claims['key_sha256'] === hash('sha256', $key)
            && ($claims['nonce'] ?? null) === $nonce;
        if (!$answersRequest) {
            $detail = "the refusal is not signed for this request and consumer: $unverified->detail";
            return new Failure('unreachable', $detail);
        }
        $floating = !empty($claims['floating']);
        return new Failure($claims['verdict'], $unverified->detail, refusal: true, floating: $floating);
    }

    private function parseSigned(string $token): array|Failure
    {
        $parts = explode('.', $token);
        $header = json_decode(self::decode($parts[0]), true);
        if (count($parts) !== 3 || ($header['alg'] ?? null) !== 'EdDSA' || !is_string($header['kid'] ?? null)) {
            return new Failure('certificate_invalid');
        }
        if (!isset($this->keys[$header['kid']])) {
            return new Failure('unknown_signer');
        }
        $signature = self::decode($parts[2]);
        $genuine = strlen($signature) === SODIUM_CRYPTO_SIGN_BYTES
            && sodium_crypto_sign_verify_detached($signature, "$parts[0].$parts[1]", $this->keys[$header['kid']]);
        if (!$genuine) {
            return new Failure('certificate_invalid');
        }
        return json_decode(self::decode($parts[1]), true);
    }

    private function checkInstallation(array $claims, string $key): string
    {
        $host = self::host($this->domain);
        $covering = array_filter($claims['domains'], fn (string $domain) => str_ends_with(".$host", ".$domain"));
        $updatesUntil = (new License($claims))->updatesUntil;
        return match (true) {
            $claims['aud'] !== $this->consumer,
            $this->product !== '' && strcasecmp($this->product, $claims['product'] ?? '') !== 0 => 'product_mismatch',
            !Key::hasHash($key, $claims['key_sha256']) => 'key_mismatch',
            $this->releasedAt && $updatesUntil && $this->releasedAt > $updatesUntil => 'version_not_covered',
            $claims['domains'] && !$covering,
            isset($claims['site']) && $claims['site'] !== preg_replace('/^www\./', '', $host) => 'domain_mismatch',
            isset($claims['fingerprint'])
                && self::fold($claims['fingerprint']) !== self::fold($this->fingerprint) => 'fingerprint_mismatch',
            default => 'valid',
        };
    }

    private static function decode(string $base64url): string
    {
        return (string) base64_decode(strtr($base64url, '-_', '+/'), true);
    }

    private static function trim(string $text): string
    {
        return preg_replace('/^[\s\x{200B}\x{FEFF}]+|[\s\x{200B}\x{FEFF}]+$/u', '', $text) ?? $text;
    }

    /** Gives one spelling to a UUID, which tools print in several. */
    private static function fold(string $fingerprint): string
    {
        $trimmed = self::trim($fingerprint);
        $bare = preg_replace('/^\{(.*)\}$/', '$1', $trimmed);
        return preg_match('/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i', $bare) ? strtolower($bare) : $trimmed;
    }

    /** The lower-case ASCII host of a domain or a URL. */
    private static function host(string $domain): string
    {
        $host = preg_replace('~^([a-z][\w+-]*:)?//|[/?#].*~i', '', self::trim($domain));
        if (!filter_var($host, FILTER_VALIDATE_IP)) {
            $host = trim(preg_replace('/:\d*$/', '', $host), '[]');
        }
        if (preg_match('/[^ -~]/', $host) && function_exists('idn_to_ascii')) {
            $host = (string) idn_to_ascii($host, IDNA_NONTRANSITIONAL_TO_ASCII);
        }
        return rtrim(strtolower($host), '.');
    }
}

/** @internal License keys as people send them. */
final class Key
{
    /** Undoes what mail, word processors and input methods do to a key. Gives '' for text that is not UTF-8. */
    public static function clean(string $key): string
    {
        $key = preg_replace(['/[\p{Z}\p{Cc}\p{Cf}\x{FE00}-\x{FE0F}]/u', '/[\p{Pd}\x{2212}]/u'], ['', '-'], $key) ?? '';
        // The last two of its three bytes hold a full-width character's distance from U+FF00.
        $narrow = fn (array $wide) => chr(0x20 + ((ord($wide[0][1]) & 0x03) << 6 | ord($wide[0][2]) & 0x3F));
        return preg_replace_callback('/[\x{FF01}-\x{FF5E}]/u', $narrow, $key);
    }

    /** Whether two clean keys are spellings of one key. */
    public static function same(string $a, string $b): bool
    {
        return self::corrected($a) === self::corrected($b);
    }

    /** Whether a clean key, or its corrected form, has the hash. */
    public static function hasHash(string $key, string $hash): bool
    {
        return hash('sha256', $key) === $hash || hash('sha256', self::corrected($key)) === $hash;
    }

    /**
     * Gives the ways in which a typed key may have been written when its certificate was requested: with or without
     * dashes for its spaces, and in either case. A certificate has only the hash of that text, so each must be tried.
     *
     * @return list<string>
     */
    public static function spellings(string $typed): array
    {
        $dashed = preg_replace('/-+/', '-', self::clean(preg_replace('/\s/u', '-', $typed) ?? ''));
        $all = [];
        foreach ([self::clean($typed), trim($dashed, '-')] as $key) {
            array_push($all, $key, strtoupper($key), strtolower($key));
        }
        return $all;
    }

    /**
     * Gives the form that all spellings of a clean key share, by the server's rule. Case and dashes do not count.
     * In a generated key, 0, 1 and 8 also stand for O, I and B.
     */
    private static function corrected(string $key): string
    {
        $bare = strtoupper(str_replace('-', '', $key));
        $letters = strtr($bare, '018', 'OIB');
        return preg_match('/^[A-Z2-7]{25}$/', $letters) ? implode('-', str_split($letters, 5)) : $bare;
    }
}

/** @internal What a store holds. Its times are Unix seconds by the server's clock. */
final class State
{
    /** How many seconds before the real time of issue the server puts iat. */
    private const BACKDATING = 5 * 60;
    /** How many seconds a clock may go back, as after a change of time zone. */
    private const HONEST_SKEW = 24 * 60 * 60;

    /**
     * @param string $refusal Why the certificate was dropped, or why the refused build may not use it.
     * @param string $refused_build Set if the refusal concerns only one build of the product.
     * @param int $lease Outlives the certificate, so that keepAlive() soon tries to take a lost floating seat again.
     * @param int $issued When the newest certificate was signed.
     * @param int $seen The latest time seen.
     * @param int $skew How far the local clock was ahead when the server last answered.
     */
    public function __construct(
        public string $key = '',
        public string $certificate = '',
        public string $refusal = '',
        public string $refused_build = '',
        public int $lease = 0,
        public int $issued = 0,
        public int $seen = 0,
        public int $skew = 0,
    ) {
    }

    public static function of(string $key, string $certificate, array $claims): self
    {
        $issued = $claims['iat'] + self::BACKDATING;
        return new self($key, $certificate, lease: $claims['seat_lease'] ?? 0, issued: $issued, seen: $issued);
    }

    /**
     * Gives the change that records a refusal. A refusal that concerns only this build keeps the certificate,
     * so that the customer can go back to an earlier build while offline.
     */
    public static function refused(string $refusal, string $build): array
    {
        if ($refusal === 'version_not_covered' || $refusal === 'product_mismatch') {
            return ['refusal' => $refusal, 'refused_build' => $build];
        }
        return ['refusal' => $refusal, 'refused_build' => '', 'certificate' => ''];
    }

    /** Whether a certificate is saved that the build has not been refused. */
    public function hasCertificateFor(string $build): bool
    {
        return $this->certificate !== '' && ($this->refusal === '' || $this->refused_build !== $build);
    }

    /**
     * Reads a clock that may still be as wrong as when the server last answered, or may have been set
     * right since. It takes the earlier reading that is credible, if either is.
     */
    public function time(int $clock): ?int
    {
        $credible = array_filter([$clock, $clock - $this->skew], fn (int $t) => $t >= $this->seen - self::HONEST_SKEW);
        return $credible ? max($this->seen, min($credible)) : null;
    }
}

/** @internal A store that fails must not lock a customer out, so these do not throw its error. */
final class Saved
{
    public function __construct(private readonly Store $store)
    {
    }

    /** @return array{State, ?\Exception} The state, which is blank if there is an error. */
    public function load(): array
    {
        try {
            $fields = json_decode($this->store->load() ?: '{}', true);
            return [new State(...array_intersect_key($fields, (array) new State())), null];
        } catch (\Exception $error) {
            return [new State(), $error];
        } catch (\TypeError $error) {
            return [new State(), new \RuntimeException('the saved license is damaged', previous: $error)];
        }
    }

    public function replace(State $state): ?\Exception
    {
        try {
            $this->store->save(json_encode($state, JSON_THROW_ON_ERROR));
            return null;
        } catch (\Exception $error) {
            return $error;
        }
    }

    /** Changes what is saved, unless another key took its place during a slow request. */
    public function amend(string $key, array $change): ?\Exception
    {
        [$state, $error] = $this->load();
        return $state->key === $key ? $this->replace(new State(...$change + (array) $state)) : $error;
    }
}
