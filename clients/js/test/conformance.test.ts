import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import type { Keyward, Status } from "../src/index.js";
import { fileStore } from "../src/node.js";
import { clientAt, directory, fixNonce, script, type Step, suite } from "./suite.js";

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
    case "deactivate":
      await (step.want.fails ? assert.rejects(client.deactivate()) : client.deactivate());
  }
  return client.checkOffline();
}

for (const { name, steps } of suite.cases) {
  void test(name, async (t) => {
    fixNonce(t);
    const store = fileStore(join(directory(t), "new", "license.json"));
    for (const [i, step] of steps.entries()) {
      const { fetch, done } = script(step);
      const got = await run(step, clientAt(step, { store, fetch }));
      const { reason, offline, generic_message = false, plan, has = {} } = step.want;
      done();
      assert.deepEqual(
        { step: i + 1, reason: got.reason, valid: got.valid, offline: got.offline, generic_message: got.message.includes("(") },
        { step: i + 1, reason, valid: reason === "valid", offline, generic_message },
      );
      if (plan) assert.equal(got.license?.plan, plan);
      for (const [entitlement, granted] of Object.entries(has)) assert.equal(got.has(entitlement), granted, entitlement);
    }
  });
}
