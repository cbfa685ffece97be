create table if not exists dim_product (
    product_key integer primary key autoincrement,
    sku         varchar(10) not null,
    product     varchar(40) not null,
    category    varchar(20) not null,
    list_price  decimal(9, 2) not null,
    valid_from  datetime not null,
    valid_to    datetime,
    is_current  boolean not null
);

create table if not exists fact_sales (
    order_id    int primary key,
    sold_on     date not null,
    store       varchar(20) not null,
    product_key integer references dim_product,
    quantity    int not null,
    amount      decimal(12, 2) not null
);
