// This program runs the life of a license through a client whose types are
// generated from api/openapi.yaml, by `npm run generate`. It reads KEYWARD_URL
// and KEYWARD_TOKEN, which `keyward dev` writes to its dev.env.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import createClient from "openapi-fetch";

import type { components, paths } from "./keyward.js";

type Problem = components["schemas"]["Problem"];

const baseUrl = process.env.KEYWARD_URL;
const vendor = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${process.env.KEYWARD_TOKEN}` } });
const product = createClient<paths>({ baseUrl });

async function dataOf<T>(call: Promise<{ data?: { data: T }; error?: Problem }>): Promise<T> {
  const { data, error } = await call;
  assert.ok(data, error?.detail);
  return data.data;
}

// The vendor issues a license. Sending the order again issues no second one.
const consumer = (await dataOf(vendor.GET("/api/me"))).id;
const reference = `order-${randomUUID()}`;
const order = {
  params: { header: { "Idempotency-Key": reference } },
  body: { name: "Acme Ltd", domain: "example.com", max_activations: 1, entitlements: { pro: true }, reference },
};
const created = await vendor.POST("/api/licenses", order);
// Only a write with `Prefer: respond-async` can answer with an operation instead.
assert.ok(created.data && "key" in created.data.data, created.error?.detail);
const license = created.data.data;
assert.deepEqual((await vendor.POST("/api/licenses", order)).data, created.data);
assert.deepEqual(await dataOf(vendor.GET("/api/licenses", { params: { query: { reference } } })), [license]);

// The product takes the one seat.
const installation = { consumer, key: license.key, domain: "shop.example.com", fingerprint: "laptop" };

async function verdict(): Promise<string> {
  return (await dataOf(product.POST("/api/validate", { body: { ...installation, entitlements: ["pro"] } }))).code;
}

assert.equal(await verdict(), "not_activated");
await dataOf(product.POST("/api/activate", { body: installation }));
assert.equal(await verdict(), "valid");
const second = await product.POST("/api/activate", { body: { ...installation, fingerprint: "desktop" } });
assert.equal(second.error?.code, "activation_limit");
const { certificate } = await dataOf(product.POST("/api/certificate", { body: installation }));
assert.equal(certificate.split(".").length, 3);

// It is suspended, expires and is renewed.
const params = { path: { license: license.id } };
assert.ifError((await vendor.POST("/api/licenses/{license}/suspend", { params })).error);
assert.equal(await verdict(), "suspended");
assert.ifError((await vendor.POST("/api/licenses/{license}/reinstate", { params })).error);
assert.ifError((await vendor.PATCH("/api/licenses/{license}", { params, body: { expires_at: "2020-01-01T00:00:00Z" } })).error);
assert.equal(await verdict(), "expired");
assert.ifError((await vendor.PATCH("/api/licenses/{license}", { params, body: { expires_at: null } })).error);

// Its key leaks. The new one keeps the seat.
const rotated = await dataOf(vendor.POST("/api/licenses/{license}/rotate", { params }));
assert.equal(await verdict(), "not_found");
installation.key = rotated.key;
assert.equal(await verdict(), "valid");

// It is deleted, and the audit trail remembers.
assert.equal((await vendor.DELETE("/api/licenses/{license}", { params })).response.status, 204);
assert.equal((await vendor.GET("/api/licenses/{license}", { params })).error?.code, "not_found");
const events = await dataOf(vendor.GET("/api/events", { params: { query: { subject_id: license.id } } }));
// A job notices an expiry within a second, so it may or may not have seen that one.
const story = events.filter(({ type }) => type !== "license.expired").map(({ type }) => type.replace("license.", "")).join(", ");
assert.equal(story, "created, activated, suspended, reinstated, updated, updated, rotated, deleted");
console.log(`${license.id}: ${story}`);
