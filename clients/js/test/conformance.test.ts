import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import type { Keyward, Status } from "../src/index.js";
import { fileStore } from "../src/node.js";
import { clientAt, directory, fixNonce, readCases, script, type Step } from "./suite.js";

async function run(step: Step, client: Keyward): Promise<Status> {
  switch (step.do) {
    case "activate":
      return client.activate(step.key);
    case "trial":
      return client.startTrial(step.plan, step.email);
    case "install":
      return client.install(step.key, step.certificate);
    case "check":
      return client.check();
    case "release":
      await (step.want.fails ? assert.rejects(client.release()) : client.release());
      break;
    case "deactivate":
      await (step.want.fails ? assert.rejects(client.deactivate()) : client.deactivate());
  }
  return client.checkOffline();
}

for (const testCase of [...readCases("cases.json"), ...readCases("released.json")]) {
  const { name, saved, steps } = testCase;
  void test(name, async (t) => {
    fixNonce(t, testCase);
    const store = fileStore(join(directory(t), "new", "license.json"));
    if (saved) await store.save(saved);
    for (const [i, step] of steps.entries()) {
      const { fetch, done } = script(step);
      const got = await run(step, clientAt(testCase, step, { store, fetch }));
      const { reason, offline, generic_message = false, plan, has = {} } = step.want;
      done();
      assert.deepEqual(
        { step: i + 1, reason: got.reason, valid: got.valid, offline: got.offline, generic_message: got.message.includes("(") },
        { step: i + 1, reason, valid: reason === "valid", offline, generic_message },
      );
      const { cause, in_grace = false, grace_until, meters = {} } = step.want;
      const date = (text?: string) => (text ? new Date(text) : undefined);
      if (cause) assert.ok(got.cause, `step ${i + 1} has a cause`);
      assert.equal(got.license?.inGrace ?? false, in_grace);
      assert.deepEqual(got.license?.graceUntil, date(grace_until));
      assert.deepEqual(
        Object.entries(got.license?.meters ?? {}),
        Object.entries(meters).map(([meter, { used, limit, resets_at }]) => [meter, { used, limit, resetsAt: date(resets_at) }]),
      );
      if (plan) assert.equal(got.license?.plan, plan);
      for (const [entitlement, granted] of Object.entries(has)) assert.equal(got.has(entitlement), granted, entitlement);
    }
  });
}
