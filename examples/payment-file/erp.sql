create table vendors (id integer primary key, name text not null, iban text);
create table bills (
    id integer primary key,
    vendor integer not null references vendors,
    number text not null,
    due text not null,
    cents integer not null,
    batch text
);

insert into vendors values
    (1, 'Bäckerei Süd & Söhne', 'DE02 1203 0000 0000 2020 51'),
    (2, 'Quayside Freight BV', 'NL91ABNA0417164300'),
    (3, 'Cobalt Packaging SARL', 'FR1420041010050500013M02607');

insert into bills values
    (1, 1, 'R-2207', '2027-04-02', 120050, null),
    (2, 2, '7655', '2027-04-06', 287540, null),
    (3, 3, 'CP-771', '2027-04-07', 630000, null),
    (4, 2, '7610', '2027-03-05', 99000, 'PAY-2027-03-04'),
    (5, 2, '7702', '2027-04-30', 187540, null);
