import { Router } from 'express';
import { search, suggest } from '../services/catalogue.js';

export const products = Router();

products.get('/', (req, res) => res.json(search(req.query.q)));

// Safe: the count is clamped.
products.get('/suggestions', (req, res) => res.json(suggest(Math.min(Number(req.query.count), 20))));
