/** Undoes what mail, word processors and input methods do to a key. */
export function cleanKey(key: string): string {
  return key
    .replace(/[\p{White_Space}\p{Cc}\p{Cf}]|[\uFE00-\uFE0F]/gu, "")
    .replace(/[\p{Pd}\u2212]/gu, "-")
    .replace(/[\uFF01-\uFF5E]/g, (wide) => wide.normalize("NFKC"));
}

/** Tries a clean key as it is, and then as the generated key that it may be a mistyping of. */
export async function keyHasHash(key: string, hash: string): Promise<boolean> {
  if ((await sha256(key)) === hash) return true;
  const letters = replaceLookalikes(key.replaceAll("-", ""));
  return /^[A-Za-z2-7]{25}$/.test(letters) && (await sha256(letters.toUpperCase().replace(/.{5}(?!$)/g, "$&-"))) === hash;
}

/** Whether the server may read two keys as spellings of one key. */
export function mayBeSameKey(a: string, b: string): boolean {
  const fold = (key: string) => replaceLookalikes(key.replace(/[^A-Za-z0-9]/g, "")).toUpperCase();
  return fold(a) === fold(b);
}

function replaceLookalikes(key: string): string {
  return key.replaceAll("0", "O").replaceAll("1", "I").replaceAll("8", "B");
}

export async function sha256(text: string): Promise<string> {
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))));
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
