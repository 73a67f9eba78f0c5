const messages = {
  valid: "The license is valid.",
  no_license: "Enter a license key.",
  not_found: "This license key is not known. Check it for typing mistakes.",
  product_mismatch: "This license is for another product.",
  suspended: "This license is suspended. Contact the vendor.",
  expired: "This license has expired.",
  version_not_covered: "This version came out after the updates of this license ended.",
  domain_mismatch: "This license is for another domain.",
  not_activated: "This license is not activated here.",
  activation_limit: "All seats of this license are in use. Free one, then try again.",
  trial_used: "The trial has already been used here.",
  unreachable: "The license server cannot be reached. Try again later.",
  rejected: "The license server did not accept the request. Contact the vendor.",
  certificate_invalid: "The license certificate is damaged or not genuine.",
  certificate_expired: "The license must be checked again. Go online, or install a new certificate.",
  unknown_signer: "This version cannot verify the license. Install an update.",
  key_mismatch: "The certificate is for another license key.",
  fingerprint_mismatch: "The certificate is for another installation.",
  clock_turned_back: "The clock is behind. Set the right date, or go online.",
};

/** Stable, for code to branch on and to translate. A newer server may add more. */
export type Reason = keyof typeof messages | (string & {});

/** What a certificate says about its license. */
export interface License {
  id: string;
  plan?: string;
  product?: string;
  entitlements: Record<string, boolean | number | string>;
  expiresAt?: Date;
  updatesUntil?: Date;
  /** When the grace period after `expiresAt` ends. */
  graceUntil?: Date;
  /** True if the license has passed `expiresAt`, and works only until `graceUntil`. */
  inGrace: boolean;
  /** The meters as they stood when the certificate was signed. */
  meters: Record<string, Meter>;
}

/** How much of an allowance is used. */
export interface Meter {
  used: number;
  limit: number;
  /** Absent if the meter never resets. */
  resetsAt?: Date;
}

/** Whether the product may run, or why not. */
export class Status {
  readonly valid: boolean;
  /** An English sentence for the customer. */
  readonly message: string;
  /** True if the status comes from what is saved or installed. */
  readonly offline: boolean = false;
  /** Absent unless the status is valid. */
  readonly key?: string;
  /** Absent unless the status is valid. */
  readonly license?: License;
  /** For a log: what went wrong on the way, even to a valid status. */
  cause?: unknown;

  constructor(
    readonly reason: Reason,
    details: Partial<Pick<Status, "offline" | "key" | "license" | "cause">> = {},
  ) {
    this.valid = reason === "valid";
    this.message = (messages as Record<string, string>)[reason] ?? `The license is not valid (${reason}).`;
    Object.assign(this, details);
  }

  /** Whether a valid license grants an entitlement. */
  has(entitlement: string): boolean {
    const granted = this.license?.entitlements ?? {};
    return Object.hasOwn(granted, entitlement) && granted[entitlement] !== false;
  }
}
