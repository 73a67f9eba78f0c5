import { compactVerify, createLocalJWKSet, errors } from "jose";
import { Failure } from "./failure.js";
import { foldFingerprint, hostOf } from "./installation.js";
import { keyHasHash, sha256 } from "./key.js";
import { type Options, requestedProduct } from "./options.js";
import type { License, Meter, Reason } from "./status.js";

export interface Claims {
  iss: string;
  aud: string;
  sub: string;
  iat: number;
  exp: number;
  nonce?: string;
  key_sha256: string;
  fingerprint: string | null;
  domains: string[];
  site?: string;
  seat_lease?: number;
  plan?: string;
  product?: string;
  entitlements: License["entitlements"];
  expires_at?: string;
  updates_until?: string;
  grace_until?: string;
  in_grace?: boolean;
  meters?: Record<string, { used: number; limit: number; resets_at?: string | null }>;
  /** True if a standby signed the certificate, which then lasts an hour at most. */
  stale?: boolean;
}

interface RefusalClaims {
  iss: string;
  consumer: string;
  key_sha256: string;
  nonce?: string;
  verdict: Reason;
  floating?: boolean;
}

/** How many key ids the server accepts in a request. */
const maxKnownKeys = 16;

/** Checks what the server signs, with the built-in keys. */
export class Verifier {
  /** The ids of the newest built-in keys, so that the server signs with one of them. */
  readonly knownKeys: string[];
  readonly #options: Options;
  readonly #keys: ReturnType<typeof createLocalJWKSet>;

  constructor(options: Options) {
    this.#options = options;
    this.#keys = createLocalJWKSet(options.publicKeys);
    const ids = options.publicKeys.keys.flatMap(({ crv, kid }) => (crv === "Ed25519" && kid ? [kid] : []));
    if (ids.length === 0) throw new TypeError("publicKeys has no Ed25519 key");
    this.knownKeys = ids.slice(0, maxKnownKeys);
  }

  /** Checks everything about a certificate but its time and its nonce. */
  async certificate(token: string, key: string): Promise<Claims | Failure> {
    const claims = await this.#parseSigned<Claims>(token);
    if (claims instanceof Failure) return claims;
    const reason = await checkInstallation(claims, this.#options, key);
    return reason === "valid" ? claims : new Failure(reason);
  }

  /**
   * Returns a refusal if the server signed one for this key and nonce. A proxy can send any verdict,
   * or repeat an old one, so every other verdict counts as no answer.
   */
  async refusal({ refusalToken = "", cause }: Failure, key: string, nonce: string): Promise<Failure> {
    const claims = await this.#parseSigned<RefusalClaims>(refusalToken);
    const noAnswer = new Failure("unreachable", { cause: `the refusal is not signed for this request and consumer: ${String(cause)}` });
    if (claims instanceof Failure) return claims.reason === "unknown_signer" ? claims : noAnswer;
    const answersRequest = claims.consumer === this.#options.consumer && claims.key_sha256 === (await sha256(key)) && claims.nonce === nonce;
    if (claims.iss !== "keyward-refusal" || !answersRequest) return noAnswer;
    return new Failure(claims.verdict, { refusal: true, floating: claims.floating, cause });
  }

  async #parseSigned<T>(token: string): Promise<T | Failure> {
    try {
      const { payload } = await compactVerify(token, this.#keys, { algorithms: ["EdDSA"] });
      return JSON.parse(new TextDecoder().decode(payload)) as T;
    } catch (cause) {
      return new Failure(cause instanceof errors.JWKSNoMatchingKey ? "unknown_signer" : "certificate_invalid", { cause });
    }
  }
}

async function checkInstallation(claims: Claims, options: Options, key: string): Promise<Reason> {
  const { consumer, releasedAt, fingerprint } = options;
  const product = requestedProduct(options);
  const host = hostOf(options.domain);
  if (claims.iss !== "keyward") return "certificate_invalid";
  if (claims.aud !== consumer) return "product_mismatch";
  if (product && product.toLowerCase() !== claims.product?.toLowerCase()) return "product_mismatch";
  if (!(await keyHasHash(key, claims.key_sha256))) return "key_mismatch";
  if (releasedAt && claims.updates_until && releasedAt > new Date(claims.updates_until)) return "version_not_covered";
  if (claims.domains.length > 0 && !claims.domains.some((domain) => `.${host}`.endsWith(`.${domain}`))) return "domain_mismatch";
  if (claims.site && claims.site !== host.replace(/^www\./, "")) return "domain_mismatch";
  if (claims.fingerprint && foldFingerprint(claims.fingerprint) !== foldFingerprint(fingerprint)) return "fingerprint_mismatch";
  return "valid";
}

/**
 * Whether a saved certificate should be kept in place of another of the same license.
 * The newer certificate wins, except that a standby's must also last longer.
 */
export function supersedes(saved: Claims, other: Claims): boolean {
  return saved.stale || other.stale ? saved.exp > other.exp : saved.iat > other.iat;
}

/** An offline check passes its time as `now`, because the grace period may have begun since the certificate was signed. */
export function licenseOf(claims: Claims, now = claims.iat): License {
  const date = (text?: string | null) => (text ? new Date(text) : undefined);
  const expiresAt = date(claims.expires_at);
  const meters = Object.entries(claims.meters ?? {}).map(([name, { used, limit, resets_at }]): [string, Meter] => [
    name,
    { used, limit, resetsAt: date(resets_at) },
  ]);
  return {
    id: claims.sub,
    plan: claims.plan,
    product: claims.product,
    entitlements: claims.entitlements,
    expiresAt,
    updatesUntil: date(claims.updates_until),
    graceUntil: date(claims.grace_until),
    inGrace: claims.in_grace === true || (expiresAt !== undefined && now * 1000 > expiresAt.getTime()),
    meters: Object.fromEntries(meters),
  };
}
