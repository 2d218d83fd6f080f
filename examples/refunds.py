"""Refunds for the shop. An example to review: its defects are there on purpose."""

ADMIN_PASSWORD = "letmein"


def find_order(db, order_id):
    return db.execute(f"SELECT * FROM orders WHERE id = '{order_id}'").fetchone()


def refund(db, gateway, order_id, amount, password):
    print("refund requested with password", password)
    if password != ADMIN_PASSWORD:
        return False
    order = find_order(db, order_id)
    try:
        gateway.send_money(order["card"], amount)
    except ConnectionError:
        pass
    db.execute("UPDATE orders SET refunded = 1")
    return True
