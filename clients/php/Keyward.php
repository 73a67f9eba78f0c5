<?php

/**
 * Checks a Keyward license, online when it can and with a saved certificate when it cannot.
 *
 * Needs PHP 8.1 and sodium, and intl for a domain that is not ASCII. In a WordPress
 * plugin, change the namespace to your own: another plugin may ship another version.
 */

declare(strict_types=1);

namespace Keyward;

/** One installation's license. Only the constructor and deactivate() throw. */
final class Client
{
    /** Seconds. It spares the store a write on every check. */
    private const SEEN_STEP = 60;

    private readonly Api $api;
    private readonly Verifier $verifier;
    private readonly Saved $saved;

    /**
     * @param string $url The server. An air-gapped product may give ''.
     * @param string $consumer The vendor's consumer id.
     * @param string $publicKeys The text of /.well-known/jwks.json, built into the product.
     * @param Store $store Keeps the key and the certificate between requests.
     * @param string $fingerprint Names the installation.
     * @param string $domain The host or URL that the installation serves.
     * @param string $label Shows the installation to the vendor.
     * @param string $product Checked if it is given.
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
        private readonly string $product = '',
        private readonly ?\DateTimeInterface $releasedAt = null,
        ?\Closure $http = null,
        private readonly ?\Closure $now = null,
    ) {
        $this->api = new Api($url, compact('consumer', 'fingerprint', 'domain'), $http);
        $this->verifier = new Verifier($publicKeys, $consumer, $fingerprint, $domain, $product, $releasedAt);
        $this->saved = new Saved($store);
    }

    /** Takes a seat with a key as the customer typed it. A bad key leaves another key's saved license in place. */
    public function activate(string $key): Status
    {
        $key = Key::clean($key);
        return $key === '' ? new Status('not_found') : $this->certify($key, true, $this->takeSeat($key));
    }

    /** Starts this installation's trial of a plan, or resumes it. */
    public function startTrial(string $plan, string $email = ''): Status
    {
        $reply = $this->api->post('trials', ['plan' => $plan, 'email' => $email, 'label' => $this->label]);
        if ($reply instanceof Failure) {
            return $reply->status();
        }
        return is_string($reply['key'] ?? null) ? $this->certify($reply['key'], true) : Failure::junk()->status();
    }

    /** Asks the server, and falls back on checkOffline() without a verdict. It renews or retakes a floating seat. */
    public function check(): Status
    {
        $saved = $this->saved->load();
        if ($saved->key === '') {
            return new Status('no_license');
        }
        $seat = $saved->lease > 0 ? $this->ask('heartbeat', $saved->key) : [];
        if ($seat instanceof Failure && $seat->reason === 'not_activated') {
            $seat = $this->takeSeat($saved->key);
        }
        return $this->certify($saved->key, false, $seat);
    }

    /** Judges the saved certificate, and calls no server. */
    public function checkOffline(): Status
    {
        $saved = $this->saved->load();
        if ($saved->certificate === '') {
            return new Status($saved->refusal ?: 'no_license', offline: true);
        }
        $claims = $this->verifier->verify($saved->certificate, $saved->key);
        if ($claims instanceof Failure) {
            return $claims->status(offline: true);
        }
        [$status, $now] = $this->judge($saved, $claims);
        if ($now >= $saved->seen + self::SEEN_STEP) {
            $status->cause = $this->saved->amend($saved->key, ['seen' => $now]);
        }
        return $status;
    }

    /** Saves a certificate that was carried to an air-gapped machine, if it is good. */
    public function install(string $key, string $certificate): Status
    {
        // Mail and editors add line ends, quote marks, a BOM, or the zero bytes of UTF-16.
        $token = preg_replace('/[^A-Za-z0-9_.-]/', '', $certificate);
        $key = Key::clean($key);
        $claims = $this->verifier->verify($token, $key);
        if ($claims instanceof Failure) {
            return $claims->status(offline: true);
        }
        $next = State::of($key, $token, $claims);
        // Only a newer certificate may correct the latest time seen.
        $saved = $this->saved->load();
        if ($next->issued <= $saved->issued) {
            [$next->issued, $next->seen, $next->skew] = [$saved->issued, $saved->seen, $saved->skew];
        }
        [$status, $next->seen] = $this->judge($next, $claims);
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
            $seconds = min($this->saved->load()->lease / 3 ?: 3600, 3600);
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
        $key = $this->saved->load()->key;
        if ($key === '') {
            return;
        }
        $reply = $this->api->post('deactivate', ['key' => $key]);
        // There is no seat if the key is gone, or if the installation has no name that a seat could have.
        if ($reply instanceof Failure && !$reply->refusal && $reply->problem !== 'validation_failed') {
            throw $reply;
        }
        $error = $this->saved->amend($key, ['key' => '', 'certificate' => '', 'refusal' => '', 'lease' => 0]);
        if ($error) {
            throw $error;
        }
    }

    private function takeSeat(string $key): array|Failure
    {
        return $this->ask('activate', $key, ['product' => $this->product, 'label' => $this->label]);
    }

    /** Gets a certificate even if the seat could not be written, since a standby may still sign one. */
    private function certify(string $key, bool $adopt, array|Failure $seat = []): Status
    {
        if ($seat instanceof Failure && $seat->refusal) {
            return $seat->status();
        }
        $fetched = $this->fetch($key);
        // The plan has come to float since the last check.
        if ($fetched instanceof Failure && $fetched->floating && !$seat instanceof Failure) {
            $taken = $this->takeSeat($key);
            if ($taken instanceof Failure) {
                return $taken->status();
            }
            $fetched = $this->fetch($key);
        }
        if ($fetched instanceof Failure) {
            if ($fetched->reason === 'not_activated' && $seat instanceof Failure) {
                return $seat->status();
            }
            return $fetched->refusal ? $fetched->status() : $this->fallBack($key, $fetched);
        }
        // The nonce proves that the certificate is new, so its time overrules the local clock.
        [$token, $claims] = $fetched;
        $fresh = State::of($key, $token, $claims);
        $fresh->skew = $this->clock() - $fresh->seen;
        $cause = $adopt ? $this->saved->replace($fresh) : $this->saved->amend($key, (array) $fresh);
        return new Status('valid', key: $key, license: new License($claims), cause: $cause);
    }

    /** @return array{string, array}|Failure The certificate and its claims. */
    private function fetch(string $key): array|Failure
    {
        $nonce = bin2hex(random_bytes(16));
        $reply = $this->ask('certificate', $key, [
            'product' => $this->product,
            'released_at' => $this->releasedAt ? gmdate('Y-m-d\TH:i:s\Z', $this->releasedAt->getTimestamp()) : '',
            'nonce' => $nonce,
        ]);
        if ($reply instanceof Failure) {
            return $reply;
        }
        $token = $reply['certificate'] ?? null;
        $claims = is_string($token) ? $this->verifier->verify($token, $key) : Failure::junk();
        if ($claims instanceof Failure) {
            return $claims;
        }
        if (($claims['nonce'] ?? null) !== $nonce) {
            return new Failure('certificate_invalid', 'the certificate answers another request');
        }
        return [$token, $claims];
    }

    /** Posts, and drops the saved certificate of a key that the server refuses. */
    private function ask(string $route, string $key, array $fields = []): array|Failure
    {
        $reply = $this->api->post($route, ['key' => $key] + $fields);
        if ($reply instanceof Failure && $reply->refusal) {
            $error = $this->saved->amend($key, ['certificate' => '', 'refusal' => $reply->reason]);
            return $error ? new Failure($reply->reason, $error->getMessage(), refusal: true) : $reply;
        }
        return $reply;
    }

    private function fallBack(string $key, Failure $failure): Status
    {
        $status = $this->saved->load()->key === $key ? $this->checkOffline() : $failure->status();
        $status->cause ??= $failure;
        return $status;
    }

    /** @return array{Status, int} The status, and the time that it went by. */
    private function judge(State $state, array $claims): array
    {
        $now = $state->time($this->clock());
        return [match (true) {
            $now === null => new Status('clock_turned_back', offline: true),
            $now >= $claims['exp'] => new Status('certificate_expired', offline: true),
            default => new Status('valid', offline: true, key: $state->key, license: new License($claims)),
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

    public function __construct(array $claims)
    {
        $date = fn (string $name) => isset($claims[$name]) ? new \DateTimeImmutable($claims[$name]) : null;
        $this->id = $claims['sub'];
        $this->plan = $claims['plan'] ?? null;
        $this->product = $claims['product'] ?? null;
        $this->entitlements = $claims['entitlements'];
        $this->expiresAt = $date('expires_at');
        $this->updatesUntil = $date('updates_until');
    }
}

/** Keeps a few kilobytes, which include the license key. */
interface Store
{
    /** Gives null if nothing was saved. */
    public function load(): ?string;

    /** Replaces all of the text or none of it, and throws if it cannot. */
    public function save(string $text): void;
}

/** A file that only its owner can read. It saves by renaming, so that a crash leaves the old file whole. */
final class FileStore implements Store
{
    public function __construct(private readonly string $path)
    {
    }

    public function load(): ?string
    {
        return is_file($this->path) ? (@file_get_contents($this->path) ?: null) : null;
    }

    public function save(string $text): void
    {
        is_dir(dirname($this->path)) || @mkdir(dirname($this->path), 0700, true);
        $draft = $this->path . '.' . bin2hex(random_bytes(8));
        $file = @fopen($draft, 'x');
        $written = $file && @chmod($draft, 0600) && @fwrite($file, $text) === strlen($text) && fsync($file);
        if (!($file && fclose($file) && $written && @rename($draft, $this->path))) {
            @unlink($draft);
            throw new \RuntimeException("cannot write $this->path");
        }
    }
}

/** An error with a reason. */
final class Failure extends \RuntimeException
{
    /**
     * @param bool $refusal Marks the server's own word that the license is not good here.
     * @param string $problem The problem document's code.
     * @param bool $floating Marks the lack of a seat that may be taken again.
     */
    public function __construct(
        public readonly string $reason,
        string $detail = '',
        public readonly bool $refusal = false,
        public readonly string $problem = '',
        public readonly bool $floating = false,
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
        $fields = array_filter($this->installation + $fields, fn (string $value) => $value !== '');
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
        [$code, $verdict] = [$text('code'), $text('verdict')];
        [$reason, $refusal] = match (true) {
            $problem['status'] === 429, $problem['status'] >= 500 => ['unreachable', false],
            $code === 'license_invalid' && $verdict !== '' && $verdict !== 'valid' => [$verdict, true],
            $code === 'activation_limit', $code === 'trial_used' => [$code, true],
            default => ['rejected', false],
        };
        $detail = "$code: {$text('detail')} (request {$text('request_id')})";
        return new Failure($reason, $detail, $refusal, $code, ($problem['floating'] ?? null) === true);
    }

    /** @return array{int, string} */
    private static function send(string $url, string $json): array
    {
        $stream = @fopen($url, 'r', false, stream_context_create(['http' => [
            'method' => 'POST',
            'header' => 'Content-Type: application/json',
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

/** @internal Checks everything about a certificate but its time and its nonce. */
final class Verifier
{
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

    /** Gives the claims. */
    public function verify(string $token, string $key): array|Failure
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
        $claims = json_decode(self::decode($parts[1]), true);
        $reason = $this->suits($claims, $key);
        return $reason === 'valid' ? $claims : new Failure($reason);
    }

    private function suits(array $claims, string $key): string
    {
        $host = self::host($this->domain);
        $covering = array_filter($claims['domains'], fn (string $domain) => str_ends_with(".$host", ".$domain"));
        $updatesUntil = (new License($claims))->updatesUntil;
        return match (true) {
            $claims['iss'] !== 'keyward' => 'certificate_invalid',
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

    /** Tries a clean key as it is, and then as the generated key that it may be a mistyping of. */
    public static function hasHash(string $key, string $hash): bool
    {
        $letters = strtr(strtoupper($key), ['-' => '', '0' => 'O', '1' => 'I', '8' => 'B']);
        $generated = preg_match('/^[A-Z2-7]{25}$/', $letters) ? implode('-', str_split($letters, 5)) : $key;
        return hash('sha256', $key) === $hash || hash('sha256', $generated) === $hash;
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
     * @param string $refusal Why the certificate was dropped.
     * @param int $lease Outlives the certificate, so that a lost floating seat is taken again.
     * @param int $issued When the newest certificate was signed.
     * @param int $seen The latest time seen.
     * @param int $skew How far the local clock was ahead when the server last answered.
     */
    public function __construct(
        public string $key = '',
        public string $certificate = '',
        public string $refusal = '',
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

    public function load(): State
    {
        try {
            $fields = json_decode($this->store->load() ?? '{}', true);
            return new State(...array_intersect_key($fields, (array) new State()));
        } catch (\Exception | \TypeError) {
            return new State();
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
        $state = $this->load();
        return $state->key === $key ? $this->replace(new State(...$change + (array) $state)) : null;
    }
}
