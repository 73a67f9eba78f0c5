import { junk, post } from "./api.js";
import { type Claims, licenseOf, supersedes, Verifier } from "./certificate.js";
import { Failure } from "./failure.js";
import { cleanKey, sameKey, spellings } from "./key.js";
import { type Certificate, Server } from "./online.js";
import { buildOf, type Options } from "./options.js";
import { hasCertificateFor, refused, Saved, type State, stateOf, timeOf } from "./state.js";
import { Status } from "./status.js";

/** Seconds. It spares the store a write on every check. */
const seenStep = 60;
const hour = 3_600_000;

/** One installation's license. Only the constructor, `deactivate` and `release` throw. */
export class Keyward {
  readonly #options: Options;
  readonly #build: string;
  readonly #verifier: Verifier;
  readonly #server: Server;
  readonly #saved: Saved;
  /** Tells `keepAlive` of a new license, whose lease may be short. */
  #onLicenseChanged?: () => void;
  /** The latest check that `keepAlive` started. */
  #backgroundCheck?: Promise<Status>;

  constructor(options: Options) {
    if (!options.consumer || !options.store) throw new TypeError("consumer and store are required");
    if (!options.product) throw new TypeError("product is required: give the product that your plans name, or anyProduct");
    this.#options = options;
    this.#build = buildOf(options);
    this.#verifier = new Verifier(options);
    this.#server = new Server(options, this.#verifier);
    this.#saved = new Saved(options.store);
  }

  /**
   * Takes a seat with a key as the customer typed it, and saves the license. A license that was saved
   * under another key is kept if the new key is refused. Otherwise its seat is freed.
   */
  async activate(typed: string): Promise<Status> {
    const key = cleanKey(typed);
    if (!key) return new Status("not_found");
    // Asking for the certificate first keeps a build that the license does not cover from taking a seat, or starting
    // a term. A license that is valid already is still activated, so that the vendor sees the installation.
    let fetched = await this.#server.fetch(key);
    if (!(fetched instanceof Failure) || (fetched.refusal && fetched.reason === "not_activated")) {
      fetched = await this.#server.takeSeat(key, fetched);
    }
    return this.#adopt(key, fetched);
  }

  /** Starts this installation's trial of a plan, or resumes it. */
  async startTrial(plan: string, email?: string): Promise<Status> {
    const reply = await post(this.#options, "trials", { plan, email, label: this.#options.label });
    if (reply instanceof Failure) return reply.status();
    return typeof reply.key === "string" ? this.#adopt(reply.key, await this.#server.fetch(reply.key)) : junk().status();
  }

  /** Asks the server, and falls back on `checkOffline` if it gets no verdict. It renews a floating seat, or takes one again. */
  async check(): Promise<Status> {
    const [{ key, lease }, cause] = await this.#saved.load();
    if (!key) return new Status("no_license", { cause });
    let fetched = await this.#server.fetch(key, { heartbeat: lease > 0 });
    if (fetched instanceof Failure && fetched.floating) fetched = await this.#server.takeSeat(key, fetched);
    if (fetched instanceof Failure) return this.#fail(key, fetched);
    const [saved] = await this.#saved.load();
    const saveError = await this.#saved.amend(key, await this.#renewed(saved, key, fetched));
    return new Status("valid", { key, license: licenseOf(fetched.claims), cause: saveError });
  }

  /** Checks the saved certificate, and calls no server. */
  async checkOffline(): Promise<Status> {
    const [saved, cause] = await this.#saved.load();
    if (!hasCertificateFor(saved, this.#build)) return new Status(saved.refusal || "no_license", { offline: true, cause });
    const claims = await this.#verifier.certificate(saved.certificate, saved.key);
    if (claims instanceof Failure) return claims.status(true);
    const [status, now] = this.#evaluate(saved, claims);
    if (now >= saved.seen + seenStep) status.cause = await this.#saved.amend(saved.key, { seen: now });
    return status;
  }

  /**
   * Saves a certificate that was carried to an air-gapped machine, if it is good. If a valid certificate
   * that supersedes it is saved already, that one is kept and gives the status.
   */
  async install(typed: string, certificate: string): Promise<Status> {
    // Mail and editors add line ends, quote marks, a BOM, or the zero bytes of UTF-16.
    const token = certificate.replace(/[^\w.-]/g, "");
    const [key, claims] = await this.#verifyTyped(token, typed);
    if (claims instanceof Failure) return claims.status(true);
    const [saved] = await this.#saved.load();
    if (await this.#keepsCertificate(saved, key, claims)) {
      const status = await this.checkOffline();
      status.cause ??= new Error("the certificate was not installed, because the saved one supersedes it");
      if (status.valid) return status;
    }
    const next = stateOf(key, token, claims);
    // Only a newer certificate may correct the latest time seen.
    const { issued, seen, skew } = saved;
    if (next.issued <= issued) Object.assign(next, { issued, seen, skew });
    const [status, now] = this.#evaluate(next, claims);
    if (status.valid) status.cause = await this.#replace({ ...next, seen: now });
    return status;
  }

  /** Reports a check at once, and then three times in each lease of a floating seat, or else hourly. Gives a function that stops it. */
  keepAlive(report: (status: Status) => void): () => void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let stopped = false;
    const beat = async () => {
      this.#backgroundCheck = this.check();
      const status = await this.#backgroundCheck;
      const [{ lease }] = await this.#saved.load();
      if (stopped) return;
      schedule(Math.min((lease * 1000) / 3 || hour, hour));
      report(status);
    };
    const schedule = (delay: number) => {
      clearTimeout(timer);
      if (!stopped) timer = setTimeout(() => void beat(), delay);
    };
    this.#onLicenseChanged = () => schedule(0);
    schedule(0);
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }

  /** Frees the seat and forgets the license. If the server cannot be told, it throws and the license stays. */
  async deactivate(): Promise<void> {
    const [{ key }, cause] = await this.#saved.load();
    if (cause) throw new Error("the saved license could not be read", { cause });
    if (key) await this.#giveUpSeat(key, { key: "", certificate: "", refusal: "", refused_build: "", lease: 0 });
  }

  /**
   * Gives a floating seat back and keeps the key, so that the next `check` takes a seat again. Call it on
   * exit, after stopping `keepAlive`. It leaves a fixed seat alone. If the server cannot be told, it throws.
   */
  async release(): Promise<void> {
    // A check that is still under way would take the seat again.
    await this.#backgroundCheck;
    const [{ key, lease }, cause] = await this.#saved.load();
    if (cause) throw new Error("the saved license could not be read", { cause });
    if (lease > 0) await this.#giveUpSeat(key, refused("not_activated", this.#build));
  }

  /** Verifies a certificate against a key as the customer typed it. Also gives the spelling that the certificate names. */
  async #verifyTyped(token: string, typed: string): Promise<[string, Claims | Failure]> {
    for (const key of spellings(typed)) {
      const claims = await this.#verifier.certificate(token, key);
      if (!(claims instanceof Failure) || claims.reason !== "key_mismatch") return [key, claims];
    }
    return ["", new Failure("key_mismatch")];
  }

  async #giveUpSeat(key: string, change: Partial<State>): Promise<void> {
    const failure = await this.#server.freeSeat(key);
    if (failure) throw failure;
    const cause = await this.#saved.amend(key, change);
    if (cause) throw new Error("the seat is free, but the saved license could not be changed", { cause });
  }

  /** Saves a fetched certificate in place of the saved license, and then frees the seat of the key that was replaced. */
  async #adopt(key: string, fetched: Certificate | Failure): Promise<Status> {
    if (fetched instanceof Failure) return this.#fail(key, fetched);
    const [previous] = await this.#saved.load();
    const status = new Status("valid", { key, license: licenseOf(fetched.claims) });
    status.cause = await this.#replace(await this.#renewed(previous, key, fetched));
    if (status.cause || !previous.key || sameKey(previous.key, key)) return status;
    const cause = await this.#server.freeSeat(previous.key);
    if (cause) status.cause = new Error("the seat of the previous key was not freed", { cause });
    return status;
  }

  /** The state to save after a certificate was fetched. */
  async #renewed(saved: State, key: string, { token, claims }: Certificate): Promise<State> {
    const next = stateOf(key, token, claims);
    // The nonce proves that the certificate is new, so its time overrules the local clock.
    next.skew = this.#clock() - next.seen;
    if (claims.stale && (await this.#keepsCertificate(saved, key, claims))) {
      return { ...next, key: saved.key, certificate: saved.certificate, refusal: saved.refusal, refused_build: saved.refused_build };
    }
    return next;
  }

  /** Whether the saved state has a certificate for the key that this build can use, and that supersedes the offered one. */
  async #keepsCertificate(saved: State, key: string, offered: Claims): Promise<boolean> {
    if (!hasCertificateFor(saved, this.#build) || !sameKey(saved.key, key)) return false;
    const held = await this.#verifier.certificate(saved.certificate, saved.key);
    return !(held instanceof Failure) && held.sub === offered.sub && supersedes(held, offered);
  }

  /**
   * The status when no certificate was fetched. If the key is the saved key, a refusal is recorded,
   * and any other failure falls back on the saved certificate.
   */
  async #fail(key: string, failure: Failure): Promise<Status> {
    if (failure.refusal) {
      const saveError = await this.#saved.amend(key, refused(failure.reason, this.#build));
      return new Status(failure.reason, { cause: saveError ?? failure });
    }
    const [saved] = await this.#saved.load();
    if (!sameKey(saved.key, key)) return failure.status();
    const status = await this.checkOffline();
    status.cause ??= failure;
    return status;
  }

  /** Also gives the time that it went by. */
  #evaluate(state: State, claims: Claims): [Status, number] {
    const now = timeOf(state, this.#clock());
    if (now === undefined) return [new Status("clock_turned_back", { offline: true }), 0];
    if (now >= claims.exp) return [new Status("certificate_expired", { offline: true }), now];
    return [new Status("valid", { offline: true, key: state.key, license: licenseOf(claims, now) }), now];
  }

  async #replace(state: State): Promise<unknown> {
    const cause = await this.#saved.replace(state);
    this.#onLicenseChanged?.();
    return cause;
  }

  #clock(): number {
    return Math.floor((this.#options.now ?? Date.now)() / 1000);
  }
}
