import { Router } from 'express';
import { register, setAddress } from '../services/accounts.js';

export const accounts = Router();

accounts.post('/signup', (req, res) => {
  const { name, password } = req.body;
  res.status(201).json(register(name, password));
});

// Safe: the address is short by the time that a regex sees it.
accounts.put('/:id/address', (req, res) => {
  const { address } = req.body;
  if (typeof address !== 'string' || address.length > 200) return res.sendStatus(400);
  res.sendStatus(setAddress(req.params.id, address) ? 204 : 404);
});
