/** Keeps a few kilobytes, which include the license key. */
export interface Store {
  /** Gives null if nothing was saved. */
  load(): string | null | Promise<string | null>;
  /** Replaces all of the text or none of it. */
  save(text: string): void | Promise<void>;
}

/** A store in `localStorage`. */
export function browserStore(name = "keyward"): Store {
  return {
    load: () => localStorage.getItem(name),
    save: (text) => localStorage.setItem(name, text),
  };
}
