import java.sql.*;
import java.util.*;

/**
 * Prints what a JDBC tool such as DBeaver sees of a server.
 * probe.txt is what it printed for real Hive 3.1.3, embedded through the URL jdbc:hive2://.
 */
public class Probe {
    public static void main(String[] arguments) throws Exception {
        Class.forName("org.apache.hive.jdbc.HiveDriver");
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            for (String sql : STATEMENTS) {
                run(connection, sql);
            }
            describe(connection.getMetaData());
            scroll(connection);
        }
        System.exit(0);
    }

    static final String[] STATEMENTS = {
        "CREATE DATABASE shop",
        "USE shop",
        "CREATE TABLE city (id INT, name STRING, CONSTRAINT city_key PRIMARY KEY (id) DISABLE NOVALIDATE)"
            + " COMMENT 'Places'",
        "CREATE TABLE all_types (b BOOLEAN COMMENT 'A flag', t TINYINT, s SMALLINT, i INT, l BIGINT, f FLOAT,"
            + " d DOUBLE, m DECIMAL(20,10), x STRING, v VARCHAR(5), c CHAR(3), y BINARY, e DATE, z TIMESTAMP,"
            + " a ARRAY<STRING>, p MAP<STRING,INT>, r STRUCT<k:INT>,"
            + " CONSTRAINT in_city FOREIGN KEY (i) REFERENCES city (id) DISABLE NOVALIDATE)"
            + " PARTITIONED BY (dt STRING)",
        "CREATE VIEW allotypes AS SELECT id FROM city",
        "INSERT INTO all_types PARTITION (dt='a') SELECT true, 1, 2, 3, 4, 0.1, 1e20, 0, '\u674e', 'ab', 'c',"
            + " binary('y'), '2024-01-02', '2024-01-02 03:04:05.123456789', array('a', NULL), map('k', 1),"
            + " named_struct('k', 1)",
        "INSERT INTO all_types PARTITION (dt='b') SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,"
            + " NULL, NULL, NULL, NULL, NULL, if(false, a, NULL), if(false, p, NULL), if(false, r, NULL)"
            + " FROM all_types",
        "SELECT * FROM all_types",
        "SELECT NULL, INTERVAL '1-2' YEAR TO MONTH, INTERVAL '1' DAY, TIMESTAMP '2024-01-02 03:04:05', 1.50",
        "-- A comment\nSELECT id FROM city",
        "SET hivevar:n=7",
        "-- A comment\nSET hive.exec.parallel",
        "SELECT ${n}",
        "SHOW TABLES",
        "SHOW DATABASES",
        "SHOW PARTITIONS all_types",
        "DESCRIBE city",
        "SELECT * FROM nowhere",
        "SELECT nothing FROM city",
        "SELECT upper()",
        "SELECT 1; SELECT 2",
        "SELECT 1;",
        "CREATE TABLE city (id INT)",
        "SELECT assert_true(i = 0) FROM all_types ORDER BY 1",
        "SET hive.nothing=1",
    };

    static void run(Connection connection, String sql) {
        System.out.println("> " + sql);
        try (Statement statement = connection.createStatement()) {
            if (statement.execute(sql)) {
                print(statement.getResultSet());
            }
        } catch (SQLException error) {
            String start = error.getMessage().split("(?<=Exception|Error,|MapRedTask)|\n")[0];
            System.out.println(error.getSQLState() + " " + error.getErrorCode() + " " + start);
        }
    }

    static void describe(DatabaseMetaData data) throws SQLException {
        System.out.println(data.getDatabaseProductName() + " " + data.getDatabaseProductVersion());
        List<String> keywords = Arrays.asList(data.getSQLKeywords().split(","));
        System.out.println(keywords.contains("LATERAL") + " " + keywords.contains("OVERWRITE"));
        print(data.getCatalogs());
        print(data.getSchemas());
        print(data.getSchemas(null, "s%"));
        printSorted(data.getTableTypes());
        printSorted(data.getTables(null, "shop", "%", null));
        printSorted(data.getTables(null, "sh_p", "ALL_types", null));
        printSorted(data.getTables("", "shop", "all\\_types", new String[] {"TABLE", "VIEW"}));
        printSorted(data.getTables(null, "shop", null, new String[] {"VIEW"}));
        print(data.getColumns(null, "shop", "all\\_types", null));
        print(data.getColumns(null, "shop", "city", "i%"));
        print(data.getPrimaryKeys(null, "shop", "city"));
        print(data.getCrossReference(null, "shop", "city", null, "shop", "all_types"));
        print(data.getImportedKeys(null, "shop", "all_types"));
        printSorted(data.getFunctions(null, null, "%explode"));
        print(data.getFunctions(null, null, "uppe_"));
        print(data.getTypeInfo());
    }

    static void scroll(Connection connection) throws SQLException {
        Statement statement =
            connection.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
        statement.setFetchSize(2);
        ResultSet rows = statement.executeQuery("SELECT explode(array(1, 2, 3))");
        print(rows);
        rows.beforeFirst();
        print(rows);
    }

    static void print(ResultSet rows) throws SQLException {
        lines(rows).forEach(System.out::println);
    }

    static void printSorted(ResultSet rows) throws SQLException {
        List<String> lines = lines(rows);
        System.out.println(lines.remove(0));
        new TreeSet<>(lines).forEach(System.out::println);
    }

    static List<String> lines(ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        StringJoiner header = new StringJoiner(" ", "# ", "");
        for (int at = 1; at <= columns.getColumnCount(); at++) {
            String type = columns.getColumnTypeName(at);
            boolean isSized = type.matches("decimal|char|varchar");
            String size = isSized ? "(" + columns.getPrecision(at) + "," + columns.getScale(at) + ")" : "";
            header.add(columns.getColumnName(at) + ":" + type + size);
        }
        List<String> lines = new ArrayList<>(Collections.singleton(header.toString()));
        while (rows.next()) {
            StringJoiner line = new StringJoiner("|");
            for (int at = 1; at <= columns.getColumnCount(); at++) {
                line.add(rows.getString(at));
            }
            lines.add(line.toString());
        }
        return lines;
    }
}
