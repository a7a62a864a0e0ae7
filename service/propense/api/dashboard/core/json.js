// JSON that is safe for users' data: any name can be a key, and a long id keeps its digits.

/** Objects have no prototype, so a column named `constructor` is looked up like any other. */
export function parse(text) {
  return JSON.parse(text, (_, value, context) => {
    if (typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source)) {
      return context.source;
    }
    return value && typeof value === "object" && !Array.isArray(value) ? bare(value) : value;
  });
}

export const record = (entries) => bare(Object.fromEntries(entries));

const bare = (object) => Object.setPrototypeOf(object, null);
