import { Failure } from "./failure.js";
import type { Options } from "./options.js";

export type Fields = Record<string, string | string[] | boolean | undefined>;

export interface Reply {
  key?: unknown;
  certificate?: unknown;
}

interface Document {
  data?: Reply;
  status?: number;
  code?: string;
  detail?: string;
  verdict?: string;
  refusal?: string;
  request_id?: string;
}

export const junk = () => new Failure("unreachable", { cause: "the reply is not Keyward's" });

/** Sends fields on behalf of the installation. */
export async function post(options: Options, route: string, fields: Fields): Promise<Reply | Failure> {
  const { url = "", consumer, fingerprint, domain, timeout = 10_000, fetch: send = fetch } = options;
  try {
    const response = await send(`${url.replace(/\/+$/, "")}/api/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ consumer, fingerprint, domain, ...fields }, (_, value: unknown) => value || undefined),
      // A redirect, such as a captive portal's, must not be sent the key.
      redirect: "manual",
      signal: AbortSignal.timeout(timeout),
    });
    if (response.status === 204) return {};
    const document = (await response.json()) as Document;
    if (response.ok && document.data) return document.data;
    return document.status === response.status && document.request_id ? failureOf(response.status, document) : junk();
  } catch (cause) {
    return new Failure("unreachable", { cause });
  }
}

function failureOf(status: number, { code, detail, verdict, refusal, request_id }: Document): Failure {
  const details = { code, refusalToken: refusal, cause: `${code}: ${detail} (request ${request_id})` };
  if (status === 429 || status >= 500) return new Failure("unreachable", details);
  if (code === "license_invalid" && verdict && verdict !== "valid") return new Failure(verdict, details);
  if (code === "activation_limit" || code === "trial_used") return new Failure(code, details);
  return new Failure("rejected", details);
}
