import { junk, post } from "./api.js";
import type { Claims, Verifier } from "./certificate.js";
import { Failure } from "./failure.js";
import { hex } from "./key.js";
import { type Options, requestedProduct } from "./options.js";

/** A verified certificate that the server has just signed. */
export interface Certificate {
  token: string;
  claims: Claims;
}

/** The requests for certificates and seats. They save nothing. */
export class Server {
  constructor(
    private readonly options: Options,
    private readonly verifier: Verifier,
  ) {}

  /** Asks for a certificate. With `heartbeat`, the server first renews the seat's lease. */
  async fetch(key: string, { heartbeat = false }: { heartbeat?: boolean } = {}): Promise<Certificate | Failure> {
    const nonce = hex(crypto.getRandomValues(new Uint8Array(16)));
    const reply = await post(this.options, "certificate", {
      key,
      product: requestedProduct(this.options),
      released_at: this.options.releasedAt?.toISOString().replace(".000", ""),
      nonce,
      known_keys: this.verifier.knownKeys,
      heartbeat,
    });
    if (reply instanceof Failure) return reply.code === "license_invalid" ? this.verifier.refusal(reply, key, nonce) : reply;
    if (typeof reply.certificate !== "string") return junk();
    const claims = await this.verifier.certificate(reply.certificate, key);
    if (claims instanceof Failure) return claims;
    if (claims.nonce !== nonce) return new Failure("certificate_invalid", { cause: "the certificate answers another request" });
    return { token: reply.certificate, claims };
  }

  /**
   * Activates the installation, and fetches a certificate for its seat.
   *
   * The reply to an activation is not signed. So if the activation fails, the result of the earlier
   * fetch stands, which is a certificate or a refusal. The failure only gives that refusal its reason.
   */
  async takeSeat(key: string, earlier: Certificate | Failure): Promise<Certificate | Failure> {
    const reply = await post(this.options, "activate", { key, product: requestedProduct(this.options), label: this.options.label });
    if (!(reply instanceof Failure)) return this.fetch(key);
    return earlier instanceof Failure ? new Failure(reply.reason, { refusal: true, cause: reply.cause }) : earlier;
  }

  /**
   * Gives no failure if the installation holds no seat under the key any longer.
   *
   * The server refuses a deactivation if the key is gone, or if the installation has no name that a seat could
   * have. Neither leaves a seat to free. Those replies are not signed, so they count only if the signed answer
   * to a request for a certificate bears them out.
   */
  async freeSeat(key: string): Promise<Failure | undefined> {
    const reply = await post(this.options, "deactivate", { key });
    if (!(reply instanceof Failure)) return undefined;
    if (reply.code !== "license_invalid" && reply.code !== "validation_failed") return reply;
    const fetched = await this.fetch(key);
    const keyIsGone = fetched instanceof Failure && fetched.refusal && fetched.reason === "not_found";
    const serverAnswered = !(fetched instanceof Failure) || fetched.refusal;
    if (keyIsGone || (reply.code === "validation_failed" && serverAnswered)) return undefined;
    return new Failure("unreachable", { cause: `the server did not confirm the refusal: ${String(reply.cause)}` });
  }
}
