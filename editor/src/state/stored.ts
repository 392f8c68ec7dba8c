// The browser's storage may be full or switched off, and the editor must work without it.

export function recall<T>(key: string): T | null {
  try {
    return JSON.parse(localStorage.getItem(`halfarrow:${key}`) ?? "null") as T | null;
  } catch {
    return null;
  }
}

/** Null forgets. Tells whether it worked. */
export function remember(key: string, value: unknown): boolean {
  try {
    if (value === null) localStorage.removeItem(`halfarrow:${key}`);
    else localStorage.setItem(`halfarrow:${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** The rest of each key that begins so. */
export function remembered(start: string): string[] {
  const prefix = `halfarrow:${start}`;
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
  } catch {
    return [];
  }
}
