import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Store } from "./store.js";

/** A store in a file that only its owner can read. It saves by renaming, so that a crash leaves the old file whole. */
export function fileStore(path: string): Store {
  return {
    load: () => (existsSync(path) ? readFileSync(path, "utf8") : null),
    save(text) {
      const draft = `${path}.${randomUUID()}`;
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      try {
        writeFileSync(draft, text, { mode: 0o600, flush: true });
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    },
  };
}
