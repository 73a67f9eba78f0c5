export { Keyward } from "./client.js";
export { anyProduct, type Options } from "./options.js";
export type { License, Meter, Reason, Status } from "./status.js";
export { browserStore, type Store } from "./store.js";
