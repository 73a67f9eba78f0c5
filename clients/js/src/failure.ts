import { type Reason, Status } from "./status.js";

/** An error with a reason. */
export class Failure extends Error {
  /** Marks the server's own word that the license is not good here. */
  readonly refusal: boolean;
  /** Marks the lack of a seat that may be taken again. */
  readonly floating: boolean;
  /** The problem document's code. */
  readonly code?: string;

  constructor(
    readonly reason: Reason,
    details: { cause?: unknown; refusal?: boolean; floating?: boolean; code?: string } = {},
  ) {
    super(reason, { cause: details.cause });
    this.refusal = details.refusal ?? false;
    this.floating = details.floating ?? false;
    this.code = details.code;
  }

  status(offline = false): Status {
    return new Status(this.reason, { offline, cause: this });
  }
}
