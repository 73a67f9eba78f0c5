import type { JSONWebKeySet } from "jose";
import type { Store } from "./store.js";

/** The product, and this installation of it. */
export interface Options {
  /** The server. An air-gapped product needs none. */
  url?: string;
  /** The vendor's consumer id. */
  consumer: string;
  /** `/.well-known/jwks.json`, built into the product. */
  publicKeys: JSONWebKeySet;
  /** Keeps the key and the certificate between runs. */
  store: Store;

  /** Names the installation. */
  fingerprint?: string;
  /** The host or URL that the installation serves. */
  domain?: string;
  /** Shows the installation to the vendor. */
  label?: string;
  /** Checked if it is set. */
  product?: string;
  /** This build's date, checked if it is set. */
  releasedAt?: Date;

  /** Milliseconds for each request; 10,000 by default. */
  timeout?: number;
  fetch?: typeof fetch;
  /** `Date.now` by default. */
  now?: () => number;
}
