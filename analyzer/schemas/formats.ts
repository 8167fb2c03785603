/** The named forms of text, which the libraries share: `z.uuid()`, `format: 'date-time'`, `@IsUUID()`, `isUUID()`. */
import { allOf, COLLECTION, DIGITS, FIXED, LETTERS, NUMBER, ofLength, spelledWith, STRING } from './shape.js';
import type { Shape } from './shape.js';

const FORMATS: [names: string, shape: Shape][] = [
  ['boolean bool booleanstring null undefined void never nan forbidden const', FIXED],
  ['literal enum nativeenum picklist in equals equal valid oneof only', FIXED],
  ['uuid uuidv4 uuidv6 uuidv7 guid ulid nanoid ksuid xid mongoid objectid hash md5', FIXED],
  ['date datetime time isodate iso8601 rfc3339 datestring timezone', FIXED],
  ['ip ipv4 ipv6 cidr cidrv4 cidrv6 iprange macaddress port e164 mobilephone phonenumber postalcode', FIXED],
  ['creditcard iban bic isbn ean hexcolor latitude longitude latlong iso31661alpha2 iso31661alpha3 iso4217', FIXED],
  ['number int integer int32 int64 uint32 float float32 float64 bigint', NUMBER],
  ['string', STRING],
  ['array', COLLECTION],
  ['numeric numberstring decimal', spelledWith(`${DIGITS}+-.`)],
  ['alpha', spelledWith(LETTERS)],
  ['alphanum alphanumeric cuid2', spelledWith(LETTERS + DIGITS)],
  ['token', spelledWith(`${LETTERS}${DIGITS}_`)],
  ['hex hexadecimal', spelledWith(`${DIGITS}abcdefABCDEFxh`)],
  ['base64 base64url', spelledWith(`${LETTERS}${DIGITS}+/=-_`)],
  ['jwt', spelledWith(`${LETTERS}${DIGITS}-_.`)],
  ['hostname domain fqdn', allOf([spelledWith(`${LETTERS}${DIGITS}-_.é`), ofLength(255)])],
];

const BY_NAME = new Map(FORMATS.flatMap(([names, shape]) => names.split(' ').map((name) => [name, shape])));

/** The characters of an address. Joi and validator.js also cap its length; zod, yup and Ajv do not. */
const EMAIL = spelledWith(`${LETTERS}${DIGITS}@.!#$%&'*+/=?^_\`{|}~-é`);
export const MAX_EMAIL_LENGTH = 254;

export function formatNamed(name: string): Shape | undefined {
  const plain = name.replace(/^[iI]s(?=[A-Z])|[-_]/g, '').toLowerCase();
  return plain === 'email' ? EMAIL : BY_NAME.get(plain);
}
