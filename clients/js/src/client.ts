import { type Fields, junk, post, type Reply } from "./api.js";
import { type Claims, licenseOf, verifier, type Verify } from "./certificate.js";
import { Failure } from "./failure.js";
import { cleanKey, hex } from "./key.js";
import type { Options } from "./options.js";
import { Saved, type State, stateOf, timeOf } from "./state.js";
import { Status } from "./status.js";

/** Seconds. It spares the store a write on every check. */
const seenStep = 60;
const hour = 3_600_000;

/** One installation's license. Only the constructor and `deactivate` throw. */
export class Keyward {
  readonly #options: Options;
  readonly #verify: Verify;
  readonly #saved: Saved;
  /** Tells `keepAlive` of a new license, whose lease may be short. */
  #onAdopt?: () => void;

  constructor(options: Options) {
    if (!options.consumer || !options.store) throw new TypeError("consumer and store are required");
    this.#options = options;
    this.#verify = verifier(options);
    this.#saved = new Saved(options.store);
  }

  /** Takes a seat with a key as the customer typed it. A key that is not good leaves the saved license of another key in place. */
  async activate(typed: string): Promise<Status> {
    const key = cleanKey(typed);
    return key ? this.#certify(key, true, await this.#takeSeat(key)) : new Status("not_found");
  }

  /** Starts this installation's trial of a plan, or resumes it. */
  async startTrial(plan: string, email?: string): Promise<Status> {
    const reply = await post(this.#options, "trials", { plan, email, label: this.#options.label });
    if (reply instanceof Failure) return reply.status();
    return typeof reply.key === "string" ? this.#certify(reply.key, true) : junk().status();
  }

  /** Asks the server, and falls back on `checkOffline` if it gets no verdict. It renews a floating seat, or takes one again. */
  async check(): Promise<Status> {
    const [{ key, lease }, cause] = await this.#saved.load();
    if (!key) return new Status("no_license", { cause });
    let seat = lease > 0 ? await this.#ask("heartbeat", key) : undefined;
    if (seat instanceof Failure && seat.reason === "not_activated") seat = await this.#takeSeat(key);
    return this.#certify(key, false, seat);
  }

  /** Judges the saved certificate, and calls no server. */
  async checkOffline(): Promise<Status> {
    const [saved, cause] = await this.#saved.load();
    if (!saved.certificate) return new Status(saved.refusal || "no_license", { offline: true, cause });
    const claims = await this.#verify(saved.certificate, saved.key);
    if (claims instanceof Failure) return claims.status(true);
    const [status, now] = this.#judge(saved, claims);
    if (now >= saved.seen + seenStep) status.cause = await this.#saved.amend(saved.key, { seen: now });
    return status;
  }

  /** Saves a certificate that was carried to an air-gapped machine, if it is good. */
  async install(typed: string, certificate: string): Promise<Status> {
    // Mail and editors add line ends, quote marks, a BOM, or the zero bytes of UTF-16.
    const token = certificate.replace(/[^\w.-]/g, "");
    const key = cleanKey(typed);
    const claims = await this.#verify(token, key);
    if (claims instanceof Failure) return claims.status(true);
    const next = stateOf(key, token, claims);
    // Only a newer certificate may correct the latest time seen.
    const [{ issued, seen, skew }] = await this.#saved.load();
    if (next.issued <= issued) Object.assign(next, { issued, seen, skew });
    const [status, now] = this.#judge(next, claims);
    if (status.valid) status.cause = await this.#adopt({ ...next, seen: now });
    return status;
  }

  /** Reports a check at once, and then three times in each lease of a floating seat, or else hourly. Gives a function that stops it. */
  keepAlive(report: (status: Status) => void): () => void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let stopped = false;
    const beat = async () => {
      const status = await this.check();
      const [{ lease }] = await this.#saved.load();
      if (stopped) return;
      schedule(Math.min((lease * 1000) / 3 || hour, hour));
      report(status);
    };
    const schedule = (delay: number) => {
      clearTimeout(timer);
      if (!stopped) timer = setTimeout(() => void beat(), delay);
    };
    this.#onAdopt = () => schedule(0);
    schedule(0);
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }

  /** Frees the seat and forgets the license. If the server cannot be told, it throws and the license stays. */
  async deactivate(): Promise<void> {
    const [{ key }] = await this.#saved.load();
    if (!key) return;
    const reply = await post(this.#options, "deactivate", { key });
    // There is no seat if the key is gone, or if the installation has no name that a seat could have.
    if (reply instanceof Failure && !reply.refusal && reply.code !== "validation_failed") throw reply;
    const cause = await this.#saved.amend(key, { key: "", certificate: "", refusal: "", lease: 0 });
    if (cause) throw new Error("the license could not be forgotten", { cause });
  }

  #takeSeat(key: string): Promise<Reply | Failure> {
    return this.#ask("activate", key, { product: this.#options.product, label: this.#options.label });
  }

  /** Gets a certificate even if the seat could not be written, since a standby may still sign one. */
  async #certify(key: string, adopt: boolean, seat?: Reply | Failure): Promise<Status> {
    if (seat instanceof Failure && seat.refusal) return seat.status();
    let fetched = await this.#fetch(key);
    // The plan has come to float since the last check.
    if (fetched instanceof Failure && fetched.floating && !(seat instanceof Failure)) {
      const taken = await this.#takeSeat(key);
      if (taken instanceof Failure) return taken.status();
      fetched = await this.#fetch(key);
    }
    if (fetched instanceof Failure) {
      if (fetched.reason === "not_activated" && seat instanceof Failure) return seat.status();
      return fetched.refusal ? fetched.status() : this.#fallBack(key, fetched);
    }
    // The nonce proves that the certificate is new, so its time overrules the local clock.
    const fresh = stateOf(key, ...fetched);
    fresh.skew = this.#clock() - fresh.seen;
    const cause = await (adopt ? this.#adopt(fresh) : this.#saved.amend(key, fresh));
    return new Status("valid", { key, license: licenseOf(fetched[1]), cause });
  }

  async #fetch(key: string): Promise<[string, Claims] | Failure> {
    const { product, releasedAt } = this.#options;
    const nonce = hex(crypto.getRandomValues(new Uint8Array(16)));
    const reply = await this.#ask("certificate", key, { product, nonce, released_at: releasedAt?.toISOString().replace(".000", "") });
    if (reply instanceof Failure) return reply;
    if (typeof reply.certificate !== "string") return junk();
    const claims = await this.#verify(reply.certificate, key);
    if (claims instanceof Failure) return claims;
    if (claims.nonce !== nonce) return new Failure("certificate_invalid", { cause: "the certificate answers another request" });
    return [reply.certificate, claims];
  }

  /** Posts, and drops the saved certificate of a key that the server refuses. */
  async #ask(route: string, key: string, fields?: Fields): Promise<Reply | Failure> {
    const reply = await post(this.#options, route, { key, ...fields });
    if (reply instanceof Failure && reply.refusal) {
      reply.cause = (await this.#saved.amend(key, { certificate: "", refusal: reply.reason })) ?? reply.cause;
    }
    return reply;
  }

  async #fallBack(key: string, failure: Failure): Promise<Status> {
    const [saved] = await this.#saved.load();
    if (saved.key !== key) return failure.status();
    const status = await this.checkOffline();
    status.cause ??= failure;
    return status;
  }

  /** Also gives the time that it went by. */
  #judge(state: State, claims: Claims): [Status, number] {
    const now = timeOf(state, this.#clock());
    if (now === undefined) return [new Status("clock_turned_back", { offline: true }), 0];
    if (now >= claims.exp) return [new Status("certificate_expired", { offline: true }), now];
    return [new Status("valid", { offline: true, key: state.key, license: licenseOf(claims) }), now];
  }

  async #adopt(state: State): Promise<unknown> {
    const cause = await this.#saved.replace(state);
    this.#onAdopt?.();
    return cause;
  }

  #clock(): number {
    return Math.floor((this.#options.now ?? Date.now)() / 1000);
  }
}
