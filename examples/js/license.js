import { createHash } from "node:crypto";

import { createLocalJWKSet, jwtVerify } from "jose";

/**
 * What the product knows about itself.
 * @typedef {object} Installation
 * @property {string} consumer The vendor's consumer id.
 * @property {string} key
 * @property {string} domain The host that the product runs on, in ASCII.
 * @property {string} fingerprint
 */

/**
 * @typedef {object} Claims
 * @property {string} sub The license's id.
 * @property {string} key_sha256
 * @property {string[]} domains
 * @property {Record<string, boolean | number | string>} entitlements
 * @property {string | null} fingerprint
 */

/**
 * Validates the license, takes a seat if it needs one, and returns a certificate.
 * @param {string} url
 * @param {Installation} installation
 * @returns {Promise<string>}
 */
export async function checkOnline(url, installation) {
  /** @type {{valid: boolean, code: string}} */
  const verdict = await post(`${url}/api/validate`, installation);
  if (verdict.code === "not_activated") {
    await post(`${url}/api/activate`, installation);
  } else if (!verdict.valid) {
    throw new Error(verdict.code);
  }
  /** @type {{certificate: string}} */
  const issued = await post(`${url}/api/certificate`, installation);
  return issued.certificate;
}

/**
 * Returns the claims of a certificate that is good for this installation.
 * @param {string} certificate
 * @param {import("jose").JSONWebKeySet} jwks
 * @param {Installation} installation
 * @returns {Promise<Claims>}
 */
export async function checkOffline(certificate, jwks, { consumer, key, domain, fingerprint }) {
  // All consumers share the signing key: only the audience says whose license this is.
  /** @type {import("jose").JWTVerifyResult<Claims>} */
  const { payload: claims } = await jwtVerify(certificate, createLocalJWKSet(jwks), {
    algorithms: ["EdDSA"],
    issuer: "keyward",
    audience: [consumer],
    requiredClaims: ["exp"],
  });

  const host = domain.toLowerCase().replace(/\.$/, "");
  if (claims.key_sha256 !== createHash("sha256").update(key.trim()).digest("hex")) {
    throw new Error("the certificate is for another key");
  }
  if (claims.domains.length > 0 && !claims.domains.some((d) => host === d || host.endsWith(`.${d}`))) {
    throw new Error("the certificate is for another domain");
  }
  if ((claims.fingerprint ?? "") !== fingerprint.trim()) {
    throw new Error("the certificate is for another fingerprint");
  }
  return claims;
}

/**
 * @template T
 * @param {string} url
 * @param {Installation} installation
 * @returns {Promise<T>}
 */
async function post(url, installation) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(installation),
    signal: AbortSignal.timeout(10_000),
  });
  const reply = /** @type {{data: T, code: string, detail: string}} */ (await response.json());
  if (!response.ok) {
    throw new Error(`${reply.code}: ${reply.detail}`);
  }
  return reply.data;
}
