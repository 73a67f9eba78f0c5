import { compactVerify, createLocalJWKSet, errors } from "jose";
import { Failure } from "./failure.js";
import { foldFingerprint, hostOf } from "./installation.js";
import { keyHasHash } from "./key.js";
import type { Options } from "./options.js";
import type { License, Reason } from "./status.js";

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
}

/** Checks everything about a certificate but its time and its nonce. */
export type Verify = (token: string, key: string) => Promise<Claims | Failure>;

export function verifier(options: Options): Verify {
  const keys = createLocalJWKSet(options.publicKeys);
  if (!options.publicKeys.keys.some((key) => key.crv === "Ed25519")) throw new TypeError("publicKeys has no Ed25519 key");
  return async (token, key) => {
    try {
      const { payload } = await compactVerify(token, keys, { algorithms: ["EdDSA"] });
      const claims = JSON.parse(new TextDecoder().decode(payload)) as Claims;
      const reason = await suits(claims, options, key);
      return reason === "valid" ? claims : new Failure(reason);
    } catch (cause) {
      return new Failure(cause instanceof errors.JWKSNoMatchingKey ? "unknown_signer" : "certificate_invalid", { cause });
    }
  };
}

async function suits(claims: Claims, options: Options, key: string): Promise<Reason> {
  const { consumer, product, releasedAt, fingerprint } = options;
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

export function licenseOf({ sub, plan, product, entitlements, expires_at, updates_until }: Claims): License {
  const date = (text?: string) => (text ? new Date(text) : undefined);
  return { id: sub, plan, product, entitlements, expiresAt: date(expires_at), updatesUntil: date(updates_until) };
}
