export { Keyward } from "./client.js";
export type { Options } from "./options.js";
export type { License, Reason, Status } from "./status.js";
export { browserStore, type Store } from "./store.js";
