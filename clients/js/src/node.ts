import { randomUUID } from "node:crypto";
import { lchownSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Store } from "./store.js";

/** A store in a file that only its owner can read. It saves by renaming, so that a crash leaves the old file whole. */
export function fileStore(path: string): Store {
  const stat = () => statSync(path, { throwIfNoEntry: false });
  return {
    load: () => (stat() ? readFileSync(path, "utf8") : null),
    save(text) {
      const draft = `${path}.${randomUUID()}`;
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      try {
        writeFileSync(draft, text, { mode: 0o600, flush: true });
        // A run as root must not leave a file that the usual user cannot read.
        const existing = stat();
        if (existing && process.geteuid?.() === 0) lchownSync(draft, existing.uid, existing.gid);
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    },
  };
}
