"""Writes a synthetic shop database as CSV files. A customer's label can be predicted from their earlier orders."""

import argparse
import random
from datetime import date, timedelta
from pathlib import Path

ORDERS_OF_CUSTOMER, LINES_OF_ORDER = 8, 3
ROWS_OF_CUSTOMER = 1 + ORDERS_OF_CUSTOMER * (1 + LINES_OF_ORDER)
DAYS = [str(date(2022, 1, 1) + timedelta(days=day)) for day in range(730)]
DESCRIPTION = """\
[tables.customers]
file = "customers.csv"
key = "customerId"

[tables.products]
file = "products.csv"
key = "productId"

[tables.orders]
file = "orders.csv"
key = "orderId"
time = "placed"
references = { customerId = "customers" }

[tables.lines]
file = "lines.csv"
key = "lineId"
references = { orderId = "orders", productId = "products" }
"""


def write(folder: Path, rows: int) -> None:
    draw, customers, products = random.Random(0), rows // ROWS_OF_CUSTOMER, max(rows // 1000, 1)
    spends = [draw.random() for _ in range(customers)]
    buyers = [draw.randrange(customers) for _ in range(customers * ORDERS_OF_CUSTOMER)]
    lines = (order for order in range(len(buyers)) for _ in range(LINES_OF_ORDER))
    tables = {
        "customers": ("customerId,age", (f"{at},{draw.randint(18, 80)}" for at in range(customers))),
        "products": ("productId,shelf", (f"{at},shelf {draw.randrange(20)}" for at in range(products))),
        "orders": ("orderId,customerId,placed", (f"{at},{buyer},{draw.choice(DAYS)}" for at, buyer in enumerate(buyers))),
        "lines": (
            "lineId,orderId,productId,quantity,price",
            (
                f"{at},{order},{draw.randrange(products)},{draw.randint(1, 5)},{draw.gauss(30 + 20 * spends[buyers[order]], 8):.2f}"
                for at, order in enumerate(lines)
            ),
        ),
        "labels": ("customerId,time,label", (f"{at},{draw.choice(DAYS[365:])},{round(it)}" for at, it in enumerate(spends))),
    }
    folder.mkdir(parents=True)
    (folder / "store.toml").write_text(DESCRIPTION)
    for name, (header, cells) in tables.items():
        with (folder / f"{name}.csv").open("w") as file:
            file.write(header + "\n")
            file.writelines(row + "\n" for row in cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, help="the approximate total number of rows")
    parser.add_argument("folder", type=Path, help="the folder to create; it must not exist yet")
    arguments = parser.parse_args()
    write(arguments.folder, arguments.rows)
