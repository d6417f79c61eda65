"""Writes the made-up data that the guides use."""

import argparse
import csv
import math
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from pathlib import Path
from random import Random

CIRCLE = 15
SHELVES = ["baking", "camping", "coffee", "cycling", "garden", "painting", "running", "tea"]
SHELF_SIZE = 25
OPENING = date(2025, 1, 1)


def write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split(","))
        writer.writerows(rows)


def phones(folder: Path, random: Random, count: int) -> None:
    """Customers mostly call within a circle. They leave when their contacts complain, more so on a prepaid plan."""
    complaints = [int(random.expovariate(0.7)) for _ in range(count)]
    heard: list[list[int]] = [[] for _ in range(count)]
    calls = []
    for caller in range(count):
        first = caller - caller % CIRCLE
        for callee in random.sample(range(first, first + CIRCLE), 2) + [random.randrange(count)]:
            if callee != caller and callee < count:
                calls.append((f"c{caller}", f"c{callee}", random.randint(1, 60)))
                heard[caller].append(complaints[callee])
                heard[callee].append(complaints[caller])

    def customer(at: int) -> Sequence[object]:
        plan = random.choice(["prepaid", "monthly", "family"])
        mood = sum(heard[at]) / max(len(heard[at]), 1) + 0.4 * (plan == "prepaid") + random.gauss(0, 0.2)
        churned = "" if at % 10 == 0 else "yes" if mood > 1.3 else "no"
        return f"c{at}", random.randint(18, 80), plan, complaints[at], churned

    write(folder / "customers.csv", "id,age,plan,complaints,churned", map(customer, range(count)))
    write(folder / "calls.csv", "source,target,minutes", calls)


def shop(folder: Path, random: Random, count: int) -> None:
    """Customers mostly buy from one shelf. After ordering something that is sold out, they may never return."""
    products = [(f"{shelf}-{at}", shelf, random.randint(3, 60)) for shelf in SHELVES for at in range(1, SHELF_SIZE + 1)]
    popularity = [1 / (at + 2) for at in range(SHELF_SIZE)]
    orders, labels = [], []
    for customer in range(count):
        favourite, days = random.choice(SHELVES), [random.randrange(500)]
        while days[-1] < 730:
            shelf = favourite if random.random() < 0.85 else random.choice(SHELVES)
            number = random.choices(range(1, SHELF_SIZE + 1), popularity)[0]
            stock = "sold out" if random.random() < 0.1 else "in stock"
            orders.append((f"c{customer}", f"{shelf}-{number}", OPENING + timedelta(days[-1]), stock))
            if stock == "sold out" and random.random() < 0.6:
                break
            days.append(days[-1] + random.randint(5, 55))
        for day in range(90, 661, 60):
            if days[0] < day:
                returns = any(day <= ordered < day + 60 for ordered in days)
                labels.append((f"c{customer}", OPENING + timedelta(day), "active" if returns else "inactive"))

    regions = ["north", "south", "east", "west"]
    customers = [(f"c{at}", random.randint(18, 80), random.choice(regions)) for at in range(count)]
    write(folder / "customers.csv", "customer_id,age,region", customers)
    write(folder / "products.csv", "product_id,shelf,price", products)
    write(folder / "orders.csv", "customer_id,product_id,date,stock", sorted(orders, key=lambda order: order[2]))
    write(folder / "churn.csv", "customer_id,time,label", labels)


def water_frame(random: Random) -> str:
    """A molecule whose three distances are springs, in extended XYZ with eV and Å."""
    first, second, angle = random.gauss(0.96, 0.04), random.gauss(0.96, 0.04), random.gauss(1.82, 0.1)
    positions = [(0.0, 0.0, 0.0), (first, 0.0, 0.0), (second * math.cos(angle), second * math.sin(angle), 0.0)]
    energy, forces = -2080.0, [[0.0] * 3 for _ in positions]
    for one, other, rest, stiffness in [(0, 1, 0.96, 45.0), (0, 2, 0.96, 45.0), (1, 2, 1.52, 10.0)]:
        length = math.dist(positions[one], positions[other])
        energy += stiffness * (length - rest) ** 2 / 2
        for axis in range(3):
            pull = stiffness * (length - rest) * (positions[other][axis] - positions[one][axis]) / length
            forces[one][axis] += pull
            forces[other][axis] -= pull
    atoms = zip("OHH", positions, forces, strict=True)
    lines = [element + "".join(f" {value:8.5f}" for value in (*position, *force)) for element, position, force in atoms]
    return "\n".join(["3", f"Properties=species:S:1:pos:R:3:forces:R:3 energy={energy:.5f}", *lines, ""])


def water(folder: Path, random: Random, count: int) -> None:
    for name, frames in [("train.xyz", count), ("test.xyz", count // 4)]:
        (folder / name).write_text("".join(water_frame(random) for _ in range(frames)))


def main() -> None:
    kinds = {"phones": (phones, 1500), "shop": (shop, 500), "water": (water, 200)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("folder", type=Path, help="a new folder for the files")
    parser.add_argument("--count", type=int, help="the number of customers or frames; by default that of the guides")
    options = parser.parse_args()
    generate, usual = kinds[options.kind]
    if options.count is not None and options.count < 1:
        parser.error(f"--count is {options.count}, but must be at least 1")
    if options.folder.exists():
        parser.error(f"{options.folder} exists already. Name a new folder")
    options.folder.mkdir(parents=True)
    generate(options.folder, Random(0), options.count or usual)


if __name__ == "__main__":
    main()
