import type { JSONWebKeySet } from "jose";
import type { Store } from "./store.js";

/** The `product` of software that accepts every license of its vendor. */
export const anyProduct = "*";

/** The product, and this installation of it. */
export interface Options {
  /** The server. An air-gapped product needs none. */
  url?: string;
  /** The vendor's consumer id. */
  consumer: string;
  /** `/.well-known/jwks.json?consumer=ID`, built into the product. */
  publicKeys: JSONWebKeySet;
  /** The product that the license's plan must name, or `anyProduct`. */
  product: string;
  /** Keeps the key and the certificate between runs. */
  store: Store;

  /** Names the installation. */
  fingerprint?: string;
  /** The host or URL that the installation serves. */
  domain?: string;
  /** Shows the installation to the vendor. */
  label?: string;
  /** This build's date, checked if it is set. */
  releasedAt?: Date;

  /** Milliseconds for each request; 10,000 by default. */
  timeout?: number;
  fetch?: typeof fetch;
  /** `Date.now` by default. */
  now?: () => number;
}

/** The product to name in a request, or undefined for any. */
export function requestedProduct({ product }: Options): string | undefined {
  return product === anyProduct ? undefined : product;
}

/** Identifies this build of the product in the saved state. */
export function buildOf({ product, releasedAt }: Options): string {
  return `${product}@${releasedAt?.toJSON() ?? ""}`;
}
