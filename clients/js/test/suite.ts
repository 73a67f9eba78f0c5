import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { Keyward, type Options } from "../src/index.js";

export interface Exchange {
  path: string;
  request: unknown;
  status: number;
  body: string;
}

export interface Step {
  do: string;
  key: string;
  certificate: string;
  plan: string;
  email?: string;
  clock: number;
  app: { consumer: string; released_at?: string };
  exchanges?: Exchange[];
  want: { reason: string; offline: boolean; fails?: boolean; generic_message?: boolean; plan?: string; has?: Record<string, boolean> };
}

export const suite = JSON.parse(readFileSync(new URL("../../conformance/cases.json", import.meta.url), "utf8")) as {
  time: number;
  nonce: string;
  public_keys: Options["publicKeys"];
  cases: { name: string; steps: Step[] }[];
};

export function directory(t: TestContext): string {
  const path = mkdtempSync(join(tmpdir(), "keyward-"));
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}

export function fixNonce(t: TestContext): void {
  t.mock.method(crypto, "getRandomValues", () => Buffer.from(suite.nonce, "hex"));
}

/** A server that gives a step's replies. The client catches what fetch throws, so `done` checks the requests afterwards. */
export function script({ exchanges = [] }: Step): { fetch: typeof fetch; done: () => void } {
  const sent: unknown[] = [];
  return {
    fetch: (url, init) => {
      const next = exchanges[sent.length];
      sent.push({ path: new URL(url as string).pathname, request: JSON.parse(init?.body as string) as unknown });
      return next?.status ? Promise.resolve(new Response(next.body || null, { status: next.status })) : Promise.reject(new Error("no answer"));
    },
    done: () => assert.deepEqual(sent, exchanges.map(({ path, request }) => ({ path, request }))),
  };
}

/** The product as it is at a step, newly started. */
export function clientAt({ app, clock }: Step, options: Pick<Options, "store" | "fetch" | "timeout">): Keyward {
  return new Keyward({
    ...app,
    url: "https://keyward.test/",
    publicKeys: suite.public_keys,
    releasedAt: app.released_at ? new Date(app.released_at) : undefined,
    now: () => (suite.time + clock) * 1000,
    ...options,
  });
}
