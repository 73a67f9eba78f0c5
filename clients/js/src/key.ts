/** Undoes what mail, word processors and input methods do to a key. */
export function cleanKey(key: string): string {
  return key
    .replace(/[\p{White_Space}\p{Cc}\p{Cf}]|[\uFE00-\uFE0F]/gu, "")
    .replace(/[\p{Pd}\u2212]/gu, "-")
    .replace(/[\uFF01-\uFF5E]/g, (wide) => wide.normalize("NFKC"));
}

/** Whether a clean key, or its corrected form, has the hash. */
export async function keyHasHash(key: string, hash: string): Promise<boolean> {
  return (await sha256(key)) === hash || (await sha256(correctedKey(key))) === hash;
}

/** Whether two clean keys are spellings of one key. */
export function sameKey(a: string, b: string): boolean {
  return correctedKey(a) === correctedKey(b);
}

/**
 * The ways in which a typed key may have been written when its certificate was requested: with or without dashes
 * for its spaces, and in either case. A certificate has only the hash of that text, so each must be tried.
 */
export function spellings(typed: string): string[] {
  const dashed = cleanKey(typed.replace(/\p{White_Space}/gu, "-")).split("-").filter(Boolean).join("-");
  return [cleanKey(typed), dashed].flatMap((key) => [key, upperCase(key), key.toLowerCase()]);
}

/**
 * The form that all spellings of a clean key share, by the server's rule. Case and dashes do not count.
 * In a generated key, 0, 1 and 8 also stand for O, I and B.
 */
function correctedKey(key: string): string {
  const bare = upperCase(key.replaceAll("-", ""));
  const letters = bare.replaceAll("0", "O").replaceAll("1", "I").replaceAll("8", "B");
  return /^[A-Z2-7]{25}$/.test(letters) ? letters.replace(/.{5}(?!$)/g, "$&-") : bare;
}

/** Changes only ASCII letters, because no key has any others. */
function upperCase(key: string): string {
  return key.replace(/[a-z]+/g, (letters) => letters.toUpperCase());
}

export async function sha256(text: string): Promise<string> {
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))));
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
