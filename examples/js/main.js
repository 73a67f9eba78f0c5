// This program checks a license as a shipped product would. With --url it asks
// Keyward and saves a certificate; without, it relies on the saved one.
import { readFile, writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";

import { checkOffline, checkOnline } from "./license.js";

const { url, jwks, certificate, ...installation } = parseArgs({
  options: {
    consumer: { type: "string", default: "" },
    key: { type: "string", default: "" },
    domain: { type: "string", default: "" },
    fingerprint: { type: "string", default: "" },
    url: { type: "string" },
    jwks: { type: "string", default: "jwks.json" },
    certificate: { type: "string", default: "license.jwt" },
  },
}).values;

try {
  if (url) {
    await writeFile(certificate, await checkOnline(url, installation), { mode: 0o600 });
  }
  const keys = JSON.parse(await readFile(jwks, "utf8"));
  const claims = await checkOffline(await readFile(certificate, "utf8"), keys, installation);
  console.log(`licensed: ${claims.sub}, with ${JSON.stringify(claims.entitlements)}`);
} catch (error) {
  console.error("not licensed:", error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
