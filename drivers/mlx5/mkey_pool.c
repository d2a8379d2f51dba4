// SPDX-License-Identifier: GPL-2.0
/* Revoked keys, kept by shape until a region of about their size comes. */
#include "mlx5r.h"

/* Each page of capacity costs firmware 8 bytes of the host's memory. */
#define MAX_IDLE_KEYS  8192
#define MAX_IDLE_PAGES SZ_4M

struct mlx5r_mkey_class {
	struct rb_node node;
	struct mlx5r_mkey_shape shape;
	struct list_head idle;
};

#define to_class(ptr) rb_entry(ptr, struct mlx5r_mkey_class, node)

/* A class suits a region that fills more than half of its keys. */
static int compare(const void *key, const struct rb_node *node)
{
	const struct mlx5r_mkey_shape *has = &to_class(node)->shape;
	const struct mlx5r_mkey_shape *wanted = key;

	if (wanted->ats != has->ats)
		return wanted->ats - has->ats;
	if (wanted->access != has->access)
		return wanted->access - has->access;
	if (wanted->capacity > has->capacity)
		return 1;
	return wanted->capacity > has->capacity / 2 ? 0 : -1;
}

static int compare_nodes(struct rb_node *node, const struct rb_node *other)
{
	return compare(&to_class(node)->shape, other);
}

void mlx5r_mkey_pool_init(struct mlx5r_mkey_pool *pool)
{
	spin_lock_init(&pool->lock);
	pool->classes = RB_ROOT;
	INIT_LIST_HEAD(&pool->by_age);
}

size_t mlx5r_mkey_capacity(const struct mlx5r_mkey *mkey)
{
	return mkey->class ? mkey->class->shape.capacity : 0;
}

/* Classes are small, and stay until the device goes. */
static struct mlx5r_mkey_class *find_class(struct mlx5r_mkey_pool *pool,
					   const struct mlx5r_mkey_shape *shape)
{
	struct mlx5r_mkey_class *class;
	struct rb_node *found;

	spin_lock(&pool->lock);
	found = rb_find(shape, &pool->classes, compare);
	spin_unlock(&pool->lock);
	if (found)
		return to_class(found);

	class = kzalloc_obj(*class);
	if (!class)
		return NULL;
	class->shape = *shape;
	INIT_LIST_HEAD(&class->idle);

	spin_lock(&pool->lock);
	found = rb_find_add(&class->node, &pool->classes, compare_nodes);
	spin_unlock(&pool->lock);
	if (!found)
		return class;
	kfree(class);
	return to_class(found);
}

static void take(struct mlx5r_mkey_pool *pool, struct mlx5r_mkey *mkey)
{
	lockdep_assert_held(&pool->lock);

	list_del(&mkey->in_class);
	list_del(&mkey->by_age);
	pool->idle_keys--;
	pool->idle_pages -= mlx5r_mkey_capacity(mkey);
}

/* Returns a revoked key that has at least that shape, or an ERR_PTR(). */
struct mlx5r_mkey *mlx5r_mkey_pool_get(struct mlx5r_dev *dev,
				       const struct mlx5r_mkey_shape *shape)
{
	struct mlx5r_mkey_pool *pool = &dev->mkey_pool;
	struct mlx5r_mkey_class *class = find_class(pool, shape);
	struct mlx5r_mkey *mkey;
	int err;

	if (!class)
		return ERR_PTR(-ENOMEM);

	spin_lock(&pool->lock);
	mkey = list_first_entry_or_null(&class->idle, struct mlx5r_mkey,
					in_class);
	if (mkey)
		take(pool, mkey);
	spin_unlock(&pool->lock);
	if (mkey)
		return mkey;

	mkey = kzalloc_obj(*mkey);
	if (!mkey)
		return ERR_PTR(-ENOMEM);

	mkey->class = class;
	err = mlx5r_mkey_create_idle(dev, dev->umr.pd, &class->shape,
				     &mkey->key);
	if (!err)
		return mkey;
	kfree(mkey);
	return ERR_PTR(err);
}

/* Destroys the keys that have been idle longest, down to the given limits. */
static void shrink(struct mlx5r_dev *dev, size_t keys, size_t pages)
{
	struct mlx5r_mkey_pool *pool = &dev->mkey_pool;

	spin_lock(&pool->lock);
	while (pool->idle_keys > keys || pool->idle_pages > pages) {
		struct mlx5r_mkey *oldest = list_first_entry(
			&pool->by_age, struct mlx5r_mkey, by_age);

		take(pool, oldest);
		spin_unlock(&pool->lock);

		/* It reaches no memory: if firmware keeps it, so be it. */
		mlx5r_mkey_destroy(dev, oldest->key, true);
		kfree(oldest);
		spin_lock(&pool->lock);
	}
	spin_unlock(&pool->lock);
}

/* Takes back a key of the pool's, which has been revoked. */
void mlx5r_mkey_pool_put(struct mlx5r_dev *dev, struct mlx5r_mkey *mkey)
{
	struct mlx5r_mkey_pool *pool = &dev->mkey_pool;

	spin_lock(&pool->lock);
	list_add(&mkey->in_class, &mkey->class->idle);
	list_add_tail(&mkey->by_age, &pool->by_age);
	pool->idle_keys++;
	pool->idle_pages += mlx5r_mkey_capacity(mkey);
	spin_unlock(&pool->lock);

	shrink(dev, MAX_IDLE_KEYS, MAX_IDLE_PAGES);
}

void mlx5r_mkey_pool_empty(struct mlx5r_dev *dev)
{
	struct mlx5r_mkey_class *class, *next;

	shrink(dev, 0, 0);
	rbtree_postorder_for_each_entry_safe(class, next,
					     &dev->mkey_pool.classes, node)
		kfree(class);
}
