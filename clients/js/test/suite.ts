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
  app: { consumer: string; product: string; released_at?: string };
  exchanges?: Exchange[];
  want: {
    reason: string;
    offline: boolean;
    fails?: boolean;
    cause?: boolean;
    generic_message?: boolean;
    plan?: string;
    has?: Record<string, boolean>;
    in_grace?: boolean;
    grace_until?: string;
    meters?: Record<string, { used: number; limit: number; resets_at?: string }>;
  };
}

/** A case, with the time and the nonce of its file. */
export interface Case {
  name: string;
  time: number;
  nonce: string;
  public_keys: Options["publicKeys"];
  saved?: string;
  steps: Step[];
}

export function readCases(name: string): Case[] {
  const text = readFileSync(new URL(`../../conformance/${name}`, import.meta.url), "utf8");
  const { time, nonce, cases } = JSON.parse(text) as { time: number; nonce: string; cases: Omit<Case, "time" | "nonce">[] };
  return cases.map((recorded) => ({ ...recorded, time, nonce }));
}

export function directory(t: TestContext): string {
  const path = mkdtempSync(join(tmpdir(), "keyward-"));
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}

export function fixNonce(t: TestContext, { nonce }: Case): void {
  t.mock.method(crypto, "getRandomValues", () => Buffer.from(nonce, "hex"));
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
export function clientAt({ time, public_keys }: Case, { app, clock }: Step, options: Pick<Options, "store" | "fetch" | "timeout">): Keyward {
  return new Keyward({
    ...app,
    url: "https://keyward.test/",
    publicKeys: public_keys,
    releasedAt: app.released_at ? new Date(app.released_at) : undefined,
    now: () => (time + clock) * 1000,
    ...options,
  });
}
