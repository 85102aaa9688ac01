/** A compile error unless `T` is `true`. */
export type Assert<T extends true> = T;

/** `true` if `Actual` has every variant of `Expected`, each with all its fields, recursively. It may have more. */
export type Includes<Actual, Expected, Ancestors = never> = 0 extends 1 & Actual
  ? false // `Actual` is `any`, as an unresolved type is.
  : [Expected] extends [Ancestors]
    ? true // Ends the recursion of a recursive type.
    : All<
        IncludesEachVariant<Actual, Expected, Ancestors | ([Expected] extends [{ kind: string }] ? Expected : never)>
      >;

type All<Results> = false extends Results ? false : true;

type IncludesEachVariant<Actual, Expected, Ancestors> = Expected extends unknown
  ? true extends MatchesVariant<Actual, Expected, Ancestors>
    ? true
    : false
  : never;

/** Types that are compared by assignability, not by their fields. */
type Opaque = string | number | boolean | undefined | Uint8Array | AbortSignal;

/** The union of one result per variant of `Actual`. */
type MatchesVariant<Actual, Variant, Ancestors> = Actual extends unknown
  ? Variant extends Opaque
    ? Variant extends Actual
      ? true
      : false
    : Variant extends readonly (infer Item)[]
      ? Actual extends readonly (infer ActualItem)[]
        ? Includes<ActualItem, Item, Ancestors>
        : false
      : Variant extends (argument: infer Argument) => void
        ? Actual extends (argument: infer ActualArgument) => void
          ? Includes<ActualArgument, Argument, Ancestors>
          : false
        : IncludesFields<Actual, Variant, Ancestors>
  : never;

type IncludesFields<Actual, Variant, Ancestors> = {
  [Key in keyof Variant]-?: Key extends keyof Actual
    ? Actual extends Pick<Record<Key, unknown>, Key> | (undefined extends Variant[Key] ? unknown : never)
      ? Includes<Actual[Key], Variant[Key], Ancestors>
      : false
    : false;
} extends { [Key in keyof Variant]: true }
  ? true
  : false;
