import { resolve } from 'node:path';

const FOLDER = process.env.EHP_TEST_DATA;

/** Whether `EHP_TEST_DATA` names a folder of data that the repository does not hold. Tests of it skip otherwise. */
export const HAS_DATA = Boolean(FOLDER);

export const dataPath = (...parts: string[]) => resolve(FOLDER ?? '', ...parts);
