import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Keyward } from "../src/index.js";
import { fileStore } from "../src/node.js";
import { type Case, clientAt, directory, fixNonce, readCases, script, type Step } from "./suite.js";

// A good activation, and the good check that follows it.
const [first] = readCases("cases.json") as [Case];
const [activate, check] = first.steps as [Step, Step];

void test("each request has a new nonce", async (t) => {
  const bodies = new Set();
  const client = clientAt(first, activate, {
    store: fileStore(join(directory(t), "license.json")),
    fetch: (_, init) => {
      bodies.add(init?.body);
      return Promise.reject(new Error("no answer"));
    },
  });
  await client.activate(activate.key);
  await client.activate(activate.key);
  assert.equal(bodies.size, 2, "two different requests for a certificate");
});

void test("the product must be chosen", () => {
  const unchosen = { ...activate, app: { ...activate.app, product: "" } };
  assert.throws(() => clientAt(first, unchosen, { store: fileStore("license.json") }), /anyProduct/);
});

void test("a store that cannot save locks nobody out", async (t) => {
  fixNonce(t, first);
  const status = await clientAt(first, activate, { store: fileStore(directory(t)), fetch: script(activate).fetch }).activate(activate.key);
  assert.equal(status.valid, true);
  assert.ok(status.cause);
});

void test("a damaged file is replaced", async (t) => {
  fixNonce(t, first);
  const path = join(directory(t), "license.json");
  writeFileSync(path, '{"key": "');
  const client = clientAt(first, activate, { store: fileStore(path), fetch: script(activate).fetch });
  assert.equal((await client.check()).reason, "no_license");
  await client.activate(activate.key);
  assert.equal((await client.checkOffline()).reason, "valid");
});

void test("a slow check does not undo a deactivation", async (t) => {
  fixNonce(t, first);
  const store = fileStore(join(directory(t), "license.json"));
  await clientAt(first, activate, { store, fetch: script(activate).fetch }).activate(activate.key);
  const client: Keyward = clientAt(first, check, {
    store,
    fetch: async (url, init) => {
      if ((url as string).endsWith("/deactivate")) return new Response(null, { status: 204 });
      await client.deactivate();
      return script(check).fetch(url, init);
    },
  });
  await client.check();
  assert.equal((await client.checkOffline()).reason, "no_license");
});
