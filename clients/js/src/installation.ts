const trim = (text: string) => text.replace(/^[\s\u0085\u200B]+|[\s\u0085\u200B]+$/g, "");

/** Gives one spelling to a UUID, which tools print in several. */
export function foldFingerprint(fingerprint = ""): string {
  const trimmed = trim(fingerprint);
  const bare = trimmed.replace(/^\{(.*)\}$/, "$1");
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(bare) ? bare.toLowerCase() : trimmed;
}

/** The lower-case ASCII host of a domain or a URL, or "" if it has none. */
export function hostOf(domain = ""): string {
  const rest = trim(domain).replace(/^([a-z][\w+-]*:)?\/\//i, "");
  const url = [`http://${rest}`, `http://[${rest}]`].find((candidate) => URL.canParse(candidate));
  return url ? new URL(url).hostname.replace(/^\[|[\].]$/g, "") : "";
}
