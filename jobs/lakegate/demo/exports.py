"""The made-up exports that land in the demo's lakehouse, faults included."""

import csv
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

_CUSTOMERS = 200
_ORDERS_A_DAY = 500


def land_customers(files: Path) -> None:
    random = Random(1)
    customers = [
        {
            "customer_id": number,
            "email": f"customer{number}@example.com",
            "country": random.choice(["DE", "NO", "SE", "US"]),
            "zip": f"{random.randrange(100_000):05}",
        }
        for number in range(1, _CUSTOMERS + 1)
    ]
    for customer in customers[40:42]:
        customer["email"] = "unknown"
    _write(files / "landing" / "customers" / "customers.csv", customers)


def land_orders(files: Path, day: date, in_cents: bool = False) -> None:
    """Two orders have no status, and one has a customer who does not exist."""
    random = Random(day.toordinal())
    orders: list[dict[str, Any]] = []
    for number in range(_ORDERS_A_DAY):
        cents, is_shipped = random.randrange(500, 40_000), random.random() < 0.6
        orders.append(
            {
                "order_id": int(f"{day:%y%m%d}{number:03}"),
                "customer_id": random.randint(1, _CUSTOMERS),
                "status": "shipped" if is_shipped else "open",
                "amount": cents if in_cents else Decimal(cents) / 100,
                "order_date": day,
                "ship_date": day + timedelta(days=1) if is_shipped else None,
                "updated_at": f"{day}T{random.randrange(24):02}:00:00Z",
                "export_date": day,
            }
        )
    for order in orders[100:102]:
        order.update(status=None, ship_date=None)
    orders[300]["customer_id"] = 9999
    _write(files / "landing" / "orders" / f"{day}.csv", orders)


def land_prices(files: Path, today: date) -> None:
    """Out of order: one change repeats a price, and one product is withdrawn."""
    changes = [("tea", 8, 1, "U"), ("tea", 7, 9, "I"), ("tea", 7, 5, "U"), ("jam", 4, 9, "I"), ("jam", None, 2, "D")]
    rows = [
        {"product": product, "price": price, "changed_on": today - timedelta(days=days_ago), "op": op}
        for product, price, days_ago, op in changes
    ]
    _write(files / "landing" / "prices" / f"{today}.csv", rows)


def _write(path: Path, rows: list[dict[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
