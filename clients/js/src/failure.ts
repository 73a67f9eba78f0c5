import { type Reason, Status } from "./status.js";

/** An error with a reason. */
export class Failure extends Error {
  /** True only if the server signed a refusal of this very request. */
  readonly refusal: boolean;
  /** True if the refusal is for lack of a floating seat, which the installation may take. */
  readonly floating: boolean;
  /** The problem document's code. */
  readonly code?: string;
  /** The signed refusal in the problem document. It has not been verified. */
  readonly refusalToken?: string;

  constructor(
    readonly reason: Reason,
    details: { cause?: unknown; refusal?: boolean; floating?: boolean; code?: string; refusalToken?: string } = {},
  ) {
    super(reason, { cause: details.cause });
    this.refusal = details.refusal ?? false;
    this.floating = details.floating ?? false;
    this.code = details.code;
    this.refusalToken = details.refusalToken;
  }

  status(offline = false): Status {
    return new Status(this.reason, { offline, cause: this });
  }
}
