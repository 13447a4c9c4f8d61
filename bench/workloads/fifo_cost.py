# Cost of goods sold, first in first out: layers of stock as tuples, unit costs left unrounded, and slices.
# reps: 400
OUTPUT = "json"

WRITTEN_OFF = ["scrap", "sample", "theft"]


def draw(layers, wanted):
    cost = 0
    emptied = 0
    for held, unit_cost in layers:
        if held > wanted:
            return cost + wanted * unit_cost, 0, [(held - wanted, unit_cost)] + layers[emptied + 1:]
        cost += held * unit_cost
        wanted -= held
        emptied += 1
    return cost, wanted, []


def run(movements, reps):
    sold = 0.0
    lost = 0.0
    backordered = 0
    dearest = 0.0
    for rep in range(reps):
        duty = 1 + rep % 16 / 200
        sites = unique([move.Site for move in movements])
        closed = [sites[rep % len(sites)], sites[rep * 3 % len(sites)]]
        stock = {item: [] for item in unique([move.Item for move in movements])}
        for move in movements:
            if move.Site in closed:
                continue
            if move.Kind == "receipt":
                stock[move.Item].append((move.Qty, (move.Cost * duty + move.Freight) / move.Qty))
                continue
            cost, missing, left = draw(stock[move.Item], move.Qty)
            stock[move.Item] = left
            backordered += missing
            if move.Kind in WRITTEN_OFF:
                lost += cost
            else:
                sold += cost
        for layers in stock.values():
            if layers:
                dearest += max(layers, key=lambda layer: layer[1])[1] - min([layer[1] for layer in layers])
    return {"sold": round(sold, 2), "lost": round(lost, 2), "backordered": backordered, "dearest": round(dearest, 2)}
