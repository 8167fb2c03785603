import express from 'express';
import { accounts } from './routes/accounts.js';
import { orders } from './routes/orders.js';
import { products } from './routes/products.js';

const app = express();
app.use(express.json());
app.get('/health', (req, res) => res.send('ok'));
app.use('/api/accounts', accounts);
app.use('/api/orders', orders);
app.use('/api/products', products);
app.listen(process.env.PORT ?? 3000, '127.0.0.1');
