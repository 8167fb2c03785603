import { randomUUID, scryptSync } from 'node:crypto';

const accounts = new Map();

const tidy = (text) => text.replace(/\s+$/, '');

export function register(name, password) {
  const id = randomUUID();
  accounts.set(id, { name: tidy(name), key: scryptSync(password, id, 32, { N: 2 ** 16, maxmem: 2 ** 27 }) });
  return { id };
}

export function setAddress(id, address) {
  const account = accounts.get(id);
  if (account) account.address = tidy(address);
  return account !== undefined;
}
