import type { Claims } from "./certificate.js";
import type { Reason } from "./status.js";
import type { Store } from "./store.js";

/** How many seconds before the real time of issue the server puts `iat`. */
const backdating = 5 * 60;
/** How many seconds a clock may go back, as after a change of time zone. */
const honestSkew = 24 * 60 * 60;

/** What a store holds. Its times are Unix seconds by the server's clock. */
export interface State {
  key: string;
  certificate: string;
  /** Why the certificate was dropped, or why `refused_build` may not use it. */
  refusal: Reason;
  /** Set if the refusal concerns only one build of the product. */
  refused_build: string;
  /** A floating seat's lease. It outlives the certificate, so that `keepAlive` soon tries to take a lost seat again. */
  lease: number;
  /** When the newest certificate was signed. */
  issued: number;
  /** The latest time seen. */
  seen: number;
  /** How far the local clock was ahead when the server last answered. */
  skew: number;
}

export const blank: State = { key: "", certificate: "", refusal: "", refused_build: "", lease: 0, issued: 0, seen: 0, skew: 0 };

export function stateOf(key: string, certificate: string, claims: Claims): State {
  const issued = claims.iat + backdating;
  return { ...blank, key, certificate, lease: claims.seat_lease ?? 0, issued, seen: issued };
}

/**
 * The change that records a refusal. A refusal that concerns only this build keeps the certificate,
 * so that the customer can go back to an earlier build while offline.
 */
export function refused(refusal: Reason, build: string): Partial<State> {
  if (refusal === "version_not_covered" || refusal === "product_mismatch") return { refusal, refused_build: build };
  return { refusal, refused_build: "", certificate: "" };
}

/** Whether a certificate is saved that the build has not been refused. */
export function hasCertificateFor(state: State, build: string): boolean {
  return state.certificate !== "" && (state.refusal === "" || state.refused_build !== build);
}

/**
 * Reads a clock that may still be as wrong as when the server last answered, or may have been set right since.
 * It takes the earlier reading that is credible, if either is.
 */
export function timeOf({ seen, skew }: State, clock: number): number | undefined {
  const credible = [clock, clock - skew].filter((reading) => reading >= seen - honestSkew);
  return credible.length > 0 ? Math.max(seen, Math.min(...credible)) : undefined;
}

/** A store that fails must not lock a customer out, so these give its error and do not throw it. */
export class Saved {
  constructor(private readonly store: Store) {}

  async load(): Promise<[State, unknown?]> {
    try {
      return [{ ...blank, ...(JSON.parse((await this.store.load()) ?? "{}") as Partial<State>) }];
    } catch (error) {
      return [blank, error];
    }
  }

  async replace(state: State): Promise<unknown> {
    try {
      await this.store.save(JSON.stringify(state));
    } catch (error) {
      return error;
    }
  }

  /** Changes what is saved, unless another key took its place during a slow request. */
  async amend(key: string, change: Partial<State>): Promise<unknown> {
    const [state, error] = await this.load();
    return state.key === key ? this.replace({ ...state, ...change }) : error;
  }
}
