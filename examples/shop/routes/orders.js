import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Router } from 'express';

const DOCUMENTS = join(import.meta.dirname, '../documents');

export const orders = Router();

orders.get('/invoice', async (req, res) => {
  res.type('pdf').send(await readFile(join(DOCUMENTS, req.query.name)));
});

// Safe: a base name cannot leave its folder.
orders.get('/receipt', async (req, res) => {
  res.type('pdf').send(await readFile(join(DOCUMENTS, basename(req.query.name))));
});
