/**
 * What a sink needs the client to control, as a bit set. Walking backward, each step turns what is needed after it
 * into what is needed before it; when nothing is left, the path is harmless.
 */
export type Traits = number;

/** Long text of the client's choosing. */
export const TEXT = 1 << 0;
/** Regex syntax. */
export const PATTERN = 1 << 1;
/** Program syntax. */
export const CODE = 1 << 2;
/** A large number. */
export const MAGNITUDE = 1 << 3;
/** A collection with many items. */
export const ITEMS = 1 << 4;
/** A number that is the size of such a collection. */
export const COUNT = 1 << 5;

// The forms that a path on its way out of a folder can take. Which check or call stops one depends on the form.

/** `/dev/zero` */
export const ABSOLUTE = 1 << 6;
/** `a/../../x` */
export const DOTS = 1 << 7;
/** `/../../x`, which normalising makes harmless. */
export const ROOTED_DOTS = 1 << 8;
/** `../../x`: all that normalising leaves of `DOTS`. */
export const CLIMBING = 1 << 9;
/** `..%2f..%2fx` */
export const ENCODED_DOTS = 1 << 10;
/** `..`, as one of a list of segments. */
export const SEGMENT = 1 << 11;

/** The path of a file whose contents the client wrote. */
export const SAVED_UPLOAD = 1 << 12;

export const ANY_DOTS = DOTS | ROOTED_DOTS | CLIMBING;
/** A path that leaves its folder as it stands. */
export const ESCAPE = ABSOLUTE | ANY_DOTS;
export const PATH_FORMS = ESCAPE | ENCODED_DOTS | SEGMENT;
export const NUMERIC = MAGNITUDE | COUNT;
export const ALL_TRAITS = (1 << 13) - 1;

/** `traits` if any of `needed` is wanted. */
export const ifWanted = (wanted: Traits, needed: Traits, traits: Traits): Traits => (wanted & needed ? traits : 0);
